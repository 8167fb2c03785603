/**
 * The characters that a text can hold, as a bit set: bit n for ASCII code n, and bit 128 for all the rest.
 * Two alphabets intersect with `&`.
 */
export type Alphabet = bigint;

const BEYOND_ASCII = 128;

export const ANY_CHARACTER: Alphabet = (1n << BigInt(BEYOND_ASCII + 1)) - 1n;

const bitOf = (character: string): bigint => 1n << BigInt(Math.min(character.charCodeAt(0), BEYOND_ASCII));

export const alphabetOf = (characters: string): Alphabet =>
  [...characters].reduce((bits, character) => bits | bitOf(character), 0n);

export const allBut = (characters: string): Alphabet => ANY_CHARACTER & ~alphabetOf(characters);

export const canSpell = (alphabet: Alphabet, text: string): boolean => (alphabetOf(text) & ~alphabet) === 0n;
