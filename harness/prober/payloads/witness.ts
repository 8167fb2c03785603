/** The input that the scan has found for itself, as a whole request or call. */
import type { Sample, Witness } from '../../../analyzer/result.js';
import { dataOf, written } from '../../../analyzer/samples.js';
import { CALLBACK, INSTANCE } from '../../agent/protocol.js';
import type { Words } from '../../plan.js';
import { ladder, Parts, type Payload, type Value } from '../payload.js';

const LARGE_NUMBER = 1e6;
const MOST_WORDS = 6;

type Change = (leaf: Sample) => Sample;

function mapped(sample: Sample, change: Change): Sample {
  if (sample.kind === 'record') return { ...sample, fields: mappedParts(sample.fields, change) };
  return 'items' in sample ? { ...sample, items: sample.items.map((item) => mapped(item, change)) } : change(sample);
}

const mappedParts = (parts: Witness['parts'], change: Change): Witness['parts'] =>
  Object.fromEntries(Object.entries(parts).map(([name, sample]) => [name, mapped(sample, change)]));

function leavesOf(parts: Witness['parts']): Sample[] {
  const leaves: Sample[] = [];
  mappedParts(parts, (leaf) => (leaves.push(leaf), leaf));
  return leaves.filter((leaf) => leaf.kind !== 'literal' || leaf.code !== 'undefined');
}

function grows(sample: Sample): boolean {
  if (sample.kind === 'record') return !!sample.more || Object.values(sample.fields).some(grows);
  return 'items' in sample
    ? !!sample.repeats || sample.items.some(grows)
    : 'pieces' in sample && sample.pieces.length > 1;
}

const numberIn = (leaf: Sample): number =>
  Number(leaf.kind === 'literal' ? leaf.code : leaf.kind === 'text' ? leaf.pieces.join('') || NaN : NaN);

const holding = (leaf: Sample, text: string): Sample =>
  'pieces' in leaf
    ? { ...leaf, pieces: [text] }
    : leaf.kind === 'literal' && /^\d+$/.test(text)
      ? { ...leaf, code: text }
      : leaf;

function valueOf(parts: Witness['parts'], count: number): Parts {
  const other = (sample: Sample): unknown =>
    'items' in sample ? { [INSTANCE]: sample.items.map((item) => dataOf(item, count, other)) } : CALLBACK;
  return new Parts(
    Object.fromEntries(Object.entries(parts).map(([name, sample]) => [name, dataOf(sample, count, other)])),
  );
}

function writtenParts(parts: Witness['parts'], count: number): string {
  const [only, another] = Object.values(parts);
  return written(only && !another ? only : { kind: 'record', fields: parts }, count, 'new Own');
}

/** The same request with other texts and numbers, of which some will be harmless. */
function controlsOf(parts: Witness['parts'], { strings }: Words): Parts[] {
  let last = 10;
  const changes: Change[] = [
    (leaf): Sample => holding(leaf, String(last--)),
    ...['a', ...strings.filter(Boolean).slice(0, MOST_WORDS), ''].map(
      (text): Change =>
        (leaf) =>
          holding(leaf, text),
    ),
  ];
  return changes.map((change) => valueOf(mappedParts(parts, change), 1));
}

export function witnessPayloads({ parts, steps }: Witness, words: Words): Payload[] {
  const leaves = leavesOf(parts);
  const fixed: Payload = {
    isWitness: true,
    scales: [1],
    slow: () => valueOf(parts, 1),
    controls: () => controlsOf(parts, words),
    written: () => writtenParts(parts, 1),
  };
  if (Object.values(parts).some(grows)) {
    const filled =
      (filler: string): Change =>
      (leaf) =>
        'pieces' in leaf
          ? {
              ...leaf,
              pieces: leaf.pieces.map((piece, index) => (index % 2 ? ''.padEnd(piece.length, filler) : piece)),
            }
          : leaf;
    const growing: Payload = {
      isWitness: true,
      scales: [...ladder(4, 24, (count) => count + 4), ...ladder(32, 2 ** 22, (count) => count * 2)],
      slow: (count) => valueOf(parts, count),
      controls: (count) => [
        ...['a', ' '].map((filler) => valueOf(mappedParts(parts, filled(filler)), count)),
        valueOf(parts, 1),
      ],
      written: (count) => writtenParts(parts, count),
    };
    return [growing, ...(steps ? [] : alone(leaves, growing))];
  }
  const isLarge = (leaf: Sample): boolean => numberIn(leaf) >= LARGE_NUMBER;
  if (!leaves.some(isLarge)) return [fixed, ...(steps ? [] : alone(leaves, fixed))];
  const at = (number: number): Witness['parts'] =>
    mappedParts(parts, (leaf) => (isLarge(leaf) ? holding(leaf, String(number)) : leaf));
  const scales = ladder(1000, Math.max(...leaves.filter(isLarge).map(numberIn)), (number) => number * 4);
  const counted = { scales, isNumber: true as const, controls: (): Parts[] => [valueOf(at(1), 1)] };
  return [
    {
      ...fixed,
      ...counted,
      slow: (number) => valueOf(at(number), 1),
      written: (number) => writtenParts(at(number), 1),
    },
  ];
}

/** Its one text by itself, for the ways in that need a guess at what goes round it, such as an upload. */
function alone([only, another]: Sample[], { scales }: Payload): Payload[] {
  if (!only || another || !('pieces' in only)) return [];
  const slow = (count: number): Value => dataOf(only, count) as Value;
  return [{ scales, slow, controls: () => ['a'], written: (count) => written(only, count) }];
}
