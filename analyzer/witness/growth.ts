/** Repeats a part of an input more and more often, and sees whether the steps grow faster than it does. */
import type { Meter, Spot } from '../concrete/meter.js';
import type { Sample } from '../result.js';
import { COPY } from '../samples.js';
import { copied, copyOf, isSpelled, literal, positionsIn, textOf } from './attempt.js';
import type { Attempt, Position } from './attempt.js';
import type { Random } from './random.js';
import { run } from './runner.js';
import { reachOf, sitesAround } from './witness.js';
import type { Growing } from './witness.js';

const [FEWEST_COPIES, TELLING_COPIES, MOST_COPIES] = [4, 64, 256];
const STEPS_FOR_A_COPY = 20_000;
/** A size that has taken this many steps is the last. */
const ENOUGH_STEPS = 150_000;
/** Quadratic work shows as 4, and sorting as 2. */
const STEEP = 3.3;
/** From this degree on, a few sizes cannot tell a power from an exponential. */
const AS_IF_EXPONENTIAL = 5;
/** V8 throws at about this many calls, and at a text of this length. */
const DEEPEST_STACK = 10_000;
const LONGEST_TEXT = 2 ** 29;
const SEPARATORS = ['', ' ', '\n', ',', '/', '.', '&'];

interface Size {
  count: number;
  steps: number;
  deepest: number;
  longest: number;
  blind: number;
  turns: number;
  ns: Map<Spot, number>;
  gaps: Map<Spot, number>;
}

/** Makes each copy of a sample differ from the others. */
function numbered(sample: Sample): Sample {
  if (isSpelled(sample)) return { ...sample, pieces: [textOf(sample) + COPY] };
  if (sample.kind === 'literal') return { kind: 'literal', code: COPY };
  if (sample.kind !== 'record') return 'items' in sample ? { ...sample, items: sample.items.map(numbered) } : sample;
  return {
    ...sample,
    fields: Object.fromEntries(Object.entries(sample.fields).map(([key, field]) => [key, numbered(field)])),
  };
}

function repeating(sample: Sample, random: Random, isWhole: boolean): Sample | undefined {
  const vary = (item: Sample): Sample => (isWhole || random.oneIn(2) ? numbered(item) : copied(item));
  if (sample.kind === 'record') return { ...sample, more: vary(Object.values(sample.fields)[0] ?? literal(0)) };
  if (sample.kind === 'list')
    return { ...sample, items: [...sample.items.slice(0, -1), vary(sample.items.at(-1) ?? literal(0))], repeats: true };
  const text = isSpelled(sample) ? textOf(sample) : '';
  if (!isSpelled(sample) || text === '') return undefined;
  if (isWhole) return { ...sample, pieces: ['', text, ''] };
  if (random.oneIn(4)) return { ...sample, pieces: ['', text + random.pick(['', COPY]) + random.pick(SEPARATORS), ''] };
  // Cuts fall between words more often than in them.
  const edges = [...text.matchAll(/\w+|[^]/g)].map(({ index }) => index).concat(text.length);
  const pieces: string[] = [];
  let end = 0;
  for (let pumps = random.pick([1, 1, 2]); pumps > 0 && end < text.length; pumps--) {
    const first = random.pick(edges.flatMap((edge, index) => (edge >= end && edge < text.length ? [index] : [])));
    const [start = end, stop = text.length] = [edges[first], edges[first + random.pick([1, 1, 2, 3, 3, 5, 8])]];
    pieces.push(text.slice(end, start), text.slice(start, (end = stop)));
  }
  return { ...sample, pieces: [...pieces, text.slice(end)] };
}

/**
 * The attempt with one part repeated, or with `isWhole` all its texts and lists. Of an export, that is a first argument
 * or else its texts: long options, or a list that is held against another, are its caller's doing.
 */
export function pumped(attempt: Attempt, random: Random, isWhole: boolean): Attempt | undefined {
  const { mainPart, firstPart } = attempt.entry;
  const copy = copyOf(attempt);
  const all = positionsIn(copy).filter(
    ({ sample }) => isSpelled(sample) || sample.kind === 'list' || sample.kind === 'record',
  );
  const data = all.filter(({ path: [part] }) => !mainPart || part === mainPart || part === firstPart);
  const texts = all.filter(({ sample, path }) => isSpelled(sample) && path.length === 1);
  const outermost = data.filter(({ sample, path }) => sample.kind !== 'record' && !path.includes('[]'));
  const whole = !mainPart ? outermost : texts.some((text) => data.includes(text)) ? texts : outermost.slice(0, 1);
  const chosen = isWhole ? whole : data.length > 0 ? [random.pick(data)] : [];
  // Code that has gone through a text's characters would go through a list's items, of which each can be another.
  const asList = ({ sample, form }: Position): Sample =>
    sample.kind === 'text' && form === 'data' && random.oneIn(3) ? { kind: 'list', items: [sample] } : sample;
  const pumps = chosen.map((position) => [position, repeating(asList(position), random, isWhole)] as const);
  for (const [position, sample] of pumps) if (sample) position.replace(sample);
  return pumps.some(([, sample]) => sample) ? copy : undefined;
}

/** What is left of three costs, at sizes that double, once all that is constant or linear is taken out. */
const excessOf = ([a = 0, b = 0, c = 0]: number[]): number => c - 3 * b + 2 * a;

const excessAt = (spot: Spot, sizes: Size[], back = 0): number =>
  excessOf(sizes.slice(-3 - back, sizes.length - back).map(({ ns }) => ns.get(spot) ?? 0));

/** By how much the excess grew with the last doubling. */
const ratioAt = (spot: Spot, sizes: Size[], back = 0): number =>
  excessAt(spot, sizes, back + 1) > 1e-6 ? excessAt(spot, sizes, back) / excessAt(spot, sizes, back + 1) : 0;

/** `isOpen` says whether a spot is still of interest. */
export function growthOf(
  meter: Meter,
  attempt: Attempt,
  isOpen: (spot: Spot) => boolean,
  { isFresh = false, mostCopies = MOST_COPIES } = {},
): Growing | undefined {
  const sizes: Size[] = [];
  let rising: Spot[] = [];
  let around = new Map<Spot, ReturnType<typeof sitesAround>>();
  for (let count = FEWEST_COPIES; count <= mostCopies; count *= 2) {
    const gaps = new Map<Spot, number>();
    const halt = run(attempt, {
      steps: STEPS_FOR_A_COPY * count,
      count,
      isFresh: isFresh && sizes.length === 0,
      isPatient: count > FEWEST_COPIES,
      watch: { gaps },
    });
    if (halt) break;
    const { steps, deepest, longest, blind, turns, ns: total } = meter;
    const ns = new Map(meter.spots.map((spot) => [spot, spot.ns]));
    // Work that the copies add nothing to has no growth to speak of.
    if (sizes.length === 1 && total <= sumOf(sizes[0] as Size)) return undefined;
    sizes.push({ count, steps, deepest, longest, blind, turns, ns, gaps });
    if (sizes.length < 3) continue;
    rising = meter.spots.filter(
      (spot) =>
        spot.site &&
        isOpen(spot) &&
        excessAt(spot, sizes) > 1e-6 &&
        (sizes.length === 3 || ratioAt(spot, sizes) > STEEP),
    );
    if (rising.length === 0) return undefined;
    around = new Map(rising.map((spot) => [spot, sitesAround(spot)]));
    if (steps > ENOUGH_STEPS && count >= TELLING_COPIES) break;
  }
  const [spot] = rising.sort((a, b) => excessAt(b, sizes) - excessAt(a, sizes));
  const [before, last] = sizes.slice(-2);
  if (!spot?.site || !before || !last || sizes.length < 4 || last.blind > before.blind || last.turns > before.turns)
    return undefined;
  const power = Math.round(Math.log2(ratioAt(spot, sizes)));
  if (last.count < Math.min(mostCopies, TELLING_COPIES) && power < 3) return undefined;

  const excess = rising.reduce((sum, one) => sum + excessAt(one, sizes), 0);
  const atLast = (excess * 4 ** power) / ((2 ** power - 1) * (2 ** power - 2));
  const linear = Math.max(0, sumOf(last) - atLast);
  const byDepth = (DEEPEST_STACK * before.count) / Math.max(0, last.deepest - before.deepest);
  const swelling = Math.log2(last.longest / before.longest);
  const byLength = swelling > 0 ? last.count * (LONGEST_TEXT / last.longest) ** (1 / swelling) : Infinity;
  return {
    kind: 'growing',
    attempt,
    spot,
    site: spot.site,
    around: around.get(spot) ?? [],
    isGuessed: last.blind > 0,
    alike: rising,
    degree: power >= AS_IF_EXPONENTIAL ? 'exponential' : power,
    msAt: (count) => (atLast * (count / last.count) ** power + (linear * count) / last.count) / 1e6,
    mostCopies: Math.min(byDepth, byLength, last.count * (1 + reachOf(sizes.slice(-3).map(({ gaps }) => gaps)))),
    measured: sizes.slice(-3).map(({ count, steps }) => ({ count, steps })),
  };
}

const sumOf = ({ ns }: Size): number => [...ns.values()].reduce((sum, one) => sum + one, 0);
