/** Takes from an input all that its stall does not need, so that people can see what does it. */
import { isAbsent } from '../samples.js';
import type { Sample } from '../result.js';
import { ABSENT, changed, isSpelled, positionsIn, spelled } from './attempt.js';
import type { Attempt, Entry, Position } from './attempt.js';

function* smaller({ sample, path }: Position, entry: Entry, present: number): Generator<Sample> {
  // A request's parts and its last field stay, so that there is one to name and to send another value in.
  const isNeeded = !entry.mainPart && (present <= path.length || path.length === 1);
  const isData = path.length === 1 && (path[0] === entry.mainPart || path[0] === entry.firstPart);
  if (!isAbsent(sample) && !isData && path.at(-1) !== '[]' && !isNeeded) yield ABSENT;
  if (sample.kind === 'list' && sample.items.length > Number(sample.repeats ?? 0))
    yield { ...sample, items: sample.items.slice(1) };
  if (sample.kind === 'list' && sample.items.length > 1 && !sample.repeats)
    yield { ...sample, items: sample.items.slice(0, -1) };
  if (!entry.mainPart && present < path.length && isAbsent(sample) && path.length > 1) yield spelled('text', 'a');
  if (!isSpelled(sample)) return;
  for (const [index, piece] of sample.pieces.entries()) {
    const half = Math.ceil(piece.length / 2);
    const cuts = new Set(['', piece.slice(0, -half), piece.slice(half), piece.slice(0, -1), piece.slice(1)]);
    for (const cut of cuts)
      if (cut.length < piece.length && (cut || index % 2 === 0))
        yield { ...sample, pieces: sample.pieces.with(index, cut) };
  }
}

/** A smaller witness is only easier to read, so it is not worth many steps. */
const STEPS_TO_SHRINK = 1_000_000;

export function shrunk(original: Attempt, tries: number, stillStalls: (attempt: Attempt) => boolean): Attempt {
  const { meter } = original.entry;
  const end = meter.spent + STEPS_TO_SHRINK;
  let attempt = original;
  for (let index = 0, left = tries; index < positionsIn(attempt).length && left > 0; index++)
    for (const sample of smaller(
      positionsIn(attempt)[index] as Position,
      attempt.entry,
      positionsIn(attempt).filter(({ sample }) => !isAbsent(sample)).length,
    )) {
      const next = changed(attempt, index, sample);
      if (left-- <= 0 || meter.spent > end || !stillStalls(next)) continue;
      attempt = next;
      index--;
      break;
    }
  return attempt;
}
