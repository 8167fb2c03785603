/** The inputs of witnesses, as data at any size and as JavaScript for people. */
import type { Sample } from './result.js';

/** In what is repeated, this stands for the number of each copy, so that no two are the same. */
export const COPY = '\ue000';

const LITERALS: Record<string, undefined | null | boolean> = { undefined, null: null, true: true, false: false };

export const isAbsent = (sample: Sample): boolean => sample.kind === 'literal' && sample.code === 'undefined';

export const literalOf = (code: string, copy: number): number | boolean | null | undefined =>
  code === COPY ? copy : code in LITERALS ? LITERALS[code] : Number(code);

const numbered = (piece: string, copy: number): string => piece.replaceAll(COPY, () => copy.toString(36));

export const times = <T>(count: number, make: (copy: number) => T): T[] =>
  Array.from({ length: count }, (_, copy) => make(copy));

export function spell(pieces: string[], count: number, copy: number): string {
  const repeated = (piece: string): string =>
    piece.includes(COPY) ? times(count, (own) => numbered(piece, own)).join('') : piece.repeat(count);
  return pieces.map((piece, index) => (index % 2 === 1 ? repeated(piece) : numbered(piece, copy))).join('');
}

export const spellBytes = (pieces: string[], count: number, copy: number): Buffer =>
  Buffer.from(spell(pieces, count, copy), 'latin1');

/** The items of a list, each with the number of its copy. */
export function itemsOf(
  { items, repeats }: Extract<Sample, { items: Sample[] }>,
  count: number,
  copy: number,
): [Sample, number][] {
  const fixed = (repeats ? items.slice(0, -1) : items).map((item): [Sample, number] => [item, copy]);
  return repeats ? [...fixed, ...times(count, (own): [Sample, number] => [items.at(-1) as Sample, own])] : fixed;
}

/** The fields that a record has, in the same way. */
export function fieldsOf(
  { fields, more }: Sample & { kind: 'record' },
  count: number,
  copy: number,
): [string, Sample, number][] {
  const named = Object.entries(fields).filter(([, field]) => !isAbsent(field));
  return [
    ...named.map(([key, field]): [string, Sample, number] => [key, field, copy]),
    ...(more ? times(count, (own): [string, Sample, number] => [`k${own.toString(36)}`, more, own]) : []),
  ];
}

/** What it stands for, with `count` copies of whatever it repeats. Callbacks and instances are left to `other`. */
export function dataOf(sample: Sample, count: number, other?: (sample: Sample) => unknown, copy = 0): unknown {
  const inner = (part: Sample, own: number): unknown => dataOf(part, count, other, own);
  switch (sample.kind) {
    case 'literal':
      return literalOf(sample.code, copy);
    case 'text':
      return spell(sample.pieces, count, copy);
    case 'bytes':
      return spellBytes(sample.pieces, count, copy);
    case 'list':
      return itemsOf(sample, count, copy).map(([item, own]) => inner(item, own));
    case 'record':
      return Object.fromEntries(fieldsOf(sample, count, copy).map(([key, field, own]) => [key, inner(field, own)]));
    case 'json':
      return JSON.stringify(inner(sample.items[0] as Sample, copy)) ?? '';
    default:
      return other?.(sample);
  }
}

const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', "'": "\\'" };

function escaped(unit: string): string {
  const code = unit.charCodeAt(0).toString(16);
  return ESCAPES[unit] ?? (code.length <= 2 ? `\\x${code.padStart(2, '0')}` : `\\u${code.padStart(4, '0')}`);
}

const quoted = (text: string): string => `'${text.replace(/[^ -~]|['\\]/g, escaped)}'`;

/** A long run of one character is written as that. */
const abridged = (text: string): string[] =>
  (text.match(/([^])\1{19,}|(?:(?!([^])\2{19})[^])+/g) ?? []).map((run) =>
    /^([^])\1{19}/.test(run) ? `${quoted(run.charAt(0))}.repeat(${run.length})` : quoted(run),
  );

const withNumber = (piece: string): string =>
  piece
    .split(COPY)
    .flatMap((part, index) => [...(index > 0 ? ['i.toString(36)'] : []), ...abridged(part)])
    .join(' + ');

const copies = (count: number, item: string): string => `Array.from({ length: ${count} }, (_, i) => (${item}))`;

function writtenText(pieces: string[], count: number): string {
  const parts = pieces.map((piece, index) => {
    if (index % 2 === 0) return withNumber(piece);
    return piece.includes(COPY) ? `${copies(count, withNumber(piece))}.join('')` : `${quoted(piece)}.repeat(${count})`;
  });
  return parts.filter(Boolean).join(' + ') || "''";
}

/** As an expression in printable ASCII. `maker` is what an instance is made by. */
export function written(sample: Sample, count: number, maker = ''): string {
  const inner = (part: Sample): string => written(part, count, maker);
  switch (sample.kind) {
    case 'literal':
      return sample.code === COPY ? 'i' : sample.code;
    case 'text':
      return writtenText(sample.pieces, count);
    case 'bytes':
      return sample.pieces.length === 1 && /^(?=.*[^ -~])[^\ue000]*$/s.test(sample.pieces[0] ?? '')
        ? `Buffer.from('${Buffer.from(sample.pieces[0] ?? '', 'latin1').toString('hex')}', 'hex')`
        : `Buffer.from(${writtenText(sample.pieces, count)}, 'latin1')`;
    case 'list': {
      const items = sample.items.map(inner);
      if (sample.repeats && items.length === 1) return copies(count, items.join());
      return `[${(sample.repeats ? items.with(-1, `...${copies(count, items.at(-1) ?? '')}`) : items).join(', ')}]`;
    }
    case 'record': {
      const name = (key: string): string => (/^[a-z_$][\w$]*$/i.test(key) ? key : quoted(key));
      const fields = fieldsOf({ ...sample, more: undefined }, 0, 0).map(
        ([key, field]) => `${name(key)}: ${inner(field)}`,
      );
      if (sample.more)
        fields.push(`...Object.fromEntries(${copies(count, `['k' + i.toString(36), ${inner(sample.more)}]`)})`);
      return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}';
    }
    case 'json':
      return `JSON.stringify(${sample.items.map(inner).join()})`;
    case 'instance':
      return `${maker}(${sample.items.map(inner).join(', ')})`;
    case 'callback':
      return '() => {}';
  }
}
