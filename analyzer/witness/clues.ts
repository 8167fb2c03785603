/** Turns what a run has compared its input with into attempts that make those comparisons come out otherwise. */
import { OUTCOME } from '../concrete/meter.js';
import type { Hint, Meter, Spot } from '../concrete/meter.js';
import type { Sample } from '../result.js';
import { changed, isSpelled, literal, positionsIn, spelled, textOf } from './attempt.js';
import type { Attempt, Position } from './attempt.js';
import { overwritten } from './mutations.js';
import { run, STEPS_FOR_AN_ATTEMPT } from './runner.js';

/** A sample to put at the position with that index. */
export type Change = [index: number, by: Sample, spot: Spot];

export interface Clues {
  /** The texts that the code has looked for. */
  words: string[];
  /** By the index of a position that holds bytes: those that were read. */
  offsets: Map<number, number[]>;
  /** Changes for the tests that have gone only one way so far, and for the others. */
  urgent: Change[];
  others: Change[];
}

const LONGEST_WORD = 40;
const MOST_CHANGES = 160;
/** What weighing one costs the analyzer. */
const STEPS_FOR_A_HINT = 60;
/** A number that is compared was most likely put together from the last few bytes that were read. */
const RECENT_READS = 24;
const PLACES_IN_BYTES = 3;
const FARTHEST = 600;
/** A text is filled up to a length that it is compared with, if that is less than this. */
const LONGEST_FILLED = 10_000;

export function cluesFrom(meter: Meter, attempt: Attempt): Clues {
  const hints: Hint[] = [];
  run(attempt, { steps: STEPS_FOR_AN_ATTEMPT, watch: { hints } });
  const { reads } = meter;
  const positions = positionsIn(attempt);
  const offsetsIn = (sample: Sample, among: typeof reads): number[] => [
    ...new Set(
      among.filter(({ source, offset }) => source === sample && offset < FARTHEST).map(({ offset }) => offset),
    ),
  ];
  const clues: Clues = { words: [], offsets: new Map(), urgent: [], others: [] };
  positions.forEach(({ sample }, index) => {
    meter.spent += reads.length;
    const offsets = sample.kind === 'bytes' ? offsetsIn(sample, reads) : [];
    if (offsets.length > 0) clues.offsets.set(index, offsets);
  });
  const [known, words] = [new Set<string>(), new Set<string>()];
  const isOpen = ({ spot }: Hint): boolean => !meter.hasCovered(spot, OUTCOME.both);
  for (const hint of firstAndLast(hints).sort((a, b) => Number(isOpen(b)) - Number(isOpen(a)))) {
    const { wanted } = hint;
    if (typeof wanted === 'string' && wanted.length > LONGEST_WORD) continue;
    const word = typeof wanted === 'string' ? wanted : isCharacter(wanted) ? String.fromCharCode(wanted) : '';
    if (word) words.add(word);
    const recent = reads.slice(Math.max(0, hint.reads - RECENT_READS), hint.reads).reverse();
    if (known.size >= MOST_CHANGES) continue;
    meter.spent += STEPS_FOR_A_HINT * positions.length;
    positions.forEach((position, index) => {
      for (const by of samplesFor(hint, position, offsetsIn(position.sample, recent))) {
        const key = `${index} ${JSON.stringify(by)}`;
        if (known.size < known.add(key).size) (isOpen(hint) ? clues.urgent : clues.others).push([index, by, hint.spot]);
      }
    });
  }
  return { ...clues, words: [...words] };
}

export const applied = (attempt: Attempt, [index, by]: Change): Attempt => changed(attempt, index, by);

/** A test in a loop is given the same again and again. */
function firstAndLast(hints: Hint[]): Hint[] {
  const bySpot = new Map<Spot, Map<Hint['wanted'], Hint[]>>();
  for (const hint of hints) {
    const byWanted = bySpot.get(hint.spot) ?? new Map<Hint['wanted'], Hint[]>();
    const first = byWanted.get(hint.wanted)?.[0];
    bySpot.set(hint.spot, byWanted.set(hint.wanted, first ? [first, hint] : [hint]));
  }
  return [...bySpot.values()].flatMap((byWanted) => [...byWanted.values()].flat());
}

const isCharacter = (code: number): boolean => Number.isInteger(code) && code >= 9 && code < 127;

function samplesFor({ seen, wanted }: Hint, { sample, form }: Position, recent: number[]): Sample[] {
  if (sample.kind === 'literal') {
    if (sample.code !== String(seen) || (form !== 'any' && form !== 'data' && form !== 'text')) return [];
    return [typeof wanted === 'number' && form !== 'text' ? literal(wanted) : spelled('text', String(wanted))];
  }
  if (!isSpelled(sample)) return [];
  const text = textOf(sample);
  const inBytes = recent.length > 0 ? bytesFor(text, seen, wanted, recent) : [];
  const inText = recent.length === 0 || typeof wanted === 'string' ? textsFor(text, seen, wanted) : [];
  const isLength = seen === text.length && typeof wanted === 'number' && wanted > seen && wanted < LONGEST_FILLED;
  const longer = isLength
    ? [wanted, 2 * wanted].map((length) => text.padEnd(length, sample.kind === 'text' ? 'a' : '\0'))
    : [];
  return [...inBytes, ...inText, ...longer].filter((one) => one !== text).map((one) => spelled(sample.kind, one));
}

function textsFor(text: string, seen: Hint['seen'], wanted: Hint['wanted']): string[] {
  const replacing = (old: string, next: string): string[] =>
    [text.indexOf(old), text.lastIndexOf(old)].flatMap((at) =>
      at < 0 ? [] : text.slice(0, at) + next + text.slice(at + old.length),
    );
  const isPastTheEnd = seen === undefined || seen === '' || Number.isNaN(seen);
  if (typeof wanted === 'string')
    return isPastTheEnd
      ? [text + wanted, wanted + text, text.slice(0, 1) + wanted + text.slice(1)]
      : [...replacing(String(seen), wanted), ...replacing(String(seen), wanted + seen)];
  if (isPastTheEnd) return isCharacter(wanted) ? [text + String.fromCharCode(wanted)] : [];
  const asCharacter =
    isCharacter(wanted) && isCharacter(Number(seen))
      ? replacing(String.fromCharCode(Number(seen)), String.fromCharCode(wanted))
      : [];
  return [...asCharacter, ...(text === String(seen) ? [String(wanted)] : [])];
}

function encoded(number: number, width: number, isLittle: boolean): string {
  const bytes = Array.from({ length: width }, (_, index) => (number >>> (8 * index)) & 0xff);
  return String.fromCharCode(...(isLittle ? bytes : bytes.reverse()));
}

function bytesFor(bytes: string, seen: Hint['seen'], wanted: Hint['wanted'], recent: number[]): string[] {
  const pairs =
    typeof wanted === 'string'
      ? [[String(seen ?? '').slice(0, wanted.length), wanted]]
      : [1, 2, 4]
          .filter((width) => Number.isInteger(wanted) && Math.abs(wanted) < 256 ** width)
          .flatMap((width) =>
            [true, false].map((isLittle) => [Number(seen), wanted].map((one) => encoded(one, width, isLittle))),
          );
  return pairs.flatMap(([old = '', next = '']) => {
    const isAt = (offset: number): boolean =>
      recent.includes(offset + Math.max(0, old.length - 1)) &&
      (old === '' ? offset >= bytes.length : bytes.slice(offset, offset + old.length).padEnd(old.length, '\0') === old);
    const places = recent.filter(isAt).slice(0, PLACES_IN_BYTES);
    return places.map((offset) => overwritten(bytes, offset, next));
  });
}
