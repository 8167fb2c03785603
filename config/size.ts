import bytes from 'bytes';

/** Left to itself, `bytes` would read "5 megabytes" as 5. No flags, since the JSON Schema has none. */
export const SIZE = /^(\d+(?:\.\d+)?) ?(?:([kmgKMG])[iI]?)?[bB]?$/;

/** `4096`, `100kb` or `1.5 MiB`; undefined for anything else, and for zero. */
export function parseSize(text: string): number | undefined {
  const [, amount, prefix = ''] = SIZE.exec(text) ?? [];
  return (amount && bytes.parse(`${amount}${prefix}b`)) || undefined;
}
