import { alphabetOf, ANY_CHARACTER, canSpell, type Alphabet } from './alphabet.js';

/** A set of characters, as bits: one for each of a pattern's samples, and `EDGE`. */
export type CharacterSet = bigint;

/** Stands where a character would be, before the start of the text and after its end. */
export const EDGE: CharacterSet = 1n;

/** All of ASCII, the most readable first, then one of each kind that the built-in classes and case folding tell apart. */
const COMMON_SAMPLES = [
  ...new Set([
    ...'abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ !',
    ...Array.from({ length: 128 }, (_, code) => String.fromCharCode((code + 32) % 128)),
    ...'\u00e9\u00c9\u00a0\u2028\u017f\u212a\u4e00\u0660\u0301\uffff',
  ]),
];

/** An alphabet has one bit for all beyond ASCII, so Unicode's own line breaks are taken to go with ASCII's. */
export const canHold = (alphabet: Alphabet, character: string): boolean =>
  canSpell(alphabet, character) && (!/[\u2028\u2029]/.test(character) || (alphabet & alphabetOf('\n\r')) !== 0n);

/**
 * Stands in for Unicode with a few characters: the common ones, and those on either side of each limit that the
 * pattern names. Two classes that share a character then share a sample.
 */
export class Samples {
  readonly characters: string[];
  readonly all: CharacterSet;

  constructor(named: Iterable<string>) {
    this.characters = [...new Set([...COMMON_SAMPLES, ...named])];
    this.all = (1n << BigInt(this.characters.length + 1)) - 2n;
  }

  where(belongs: (character: string) => boolean): CharacterSet {
    let set = 0n;
    this.characters.forEach((character, index) => {
      if (belongs(character)) set |= 2n << BigInt(index);
    });
    return set;
  }

  only(character: string): CharacterSet {
    return 2n << BigInt(this.characters.indexOf(character));
  }

  within(alphabet: Alphabet): CharacterSet {
    return alphabet === ANY_CHARACTER ? this.all : this.where((character) => canHold(alphabet, character));
  }

  members(set: CharacterSet): string[] {
    return this.characters.filter((_, index) => set & (2n << BigInt(index)));
  }

  /** The most readable member. */
  first(set: CharacterSet): string {
    return this.characters[(set & -set).toString(2).length - 2] ?? '';
  }
}

/** Cuts a set into the pieces that none of the dividers cuts further. */
export function partition(whole: CharacterSet, dividers: Iterable<CharacterSet>): CharacterSet[] {
  let pieces = [whole];
  for (const divider of dividers) {
    pieces = pieces.flatMap((piece) => [piece & divider, piece & ~divider]).filter((piece) => piece !== 0n);
  }
  return pieces.filter((piece) => piece !== 0n);
}
