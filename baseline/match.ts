import type { BaselineEntry } from './file.js';
import { endOf } from './names.js';

type Keys = (entry: BaselineEntry) => string[];

const unchanged: Keys = ({ severity, lifelines }) => [JSON.stringify([severity, lifelines])];
const sameLifelines: Keys = ({ lifelines }) => [JSON.stringify(lifelines)];
const sharedLifeline: Keys = ({ lifelines }) => lifelines.map(([, name]) => name);
const correctedLifeline: Keys = ({ lifelines }) => lifelines.map(([, name]) => endOf(name));

const SAME_FINGERPRINT = { place: ({ file, fingerprint }: BaselineEntry) => `${file}\0${fingerprint}`, moves: false };
const SAME_FILE = { place: ({ file }: BaselineEntry) => file, moves: false };
const ANYWHERE = { place: () => '', moves: true };

/**
 * From the surest likeness to the loosest; all need the same shape. Lifelines outrank places because a fingerprint
 * counts twins from the top: a copy pasted above a known finding takes over its fingerprint, but not its route.
 */
const ROUNDS = [
  ...[unchanged, sameLifelines, sharedLifeline].flatMap((traits) =>
    [SAME_FINGERPRINT, SAME_FILE, ANYWHERE].map((likeness) => ({ traits, ...likeness })),
  ),
  ...[SAME_FINGERPRINT, SAME_FILE].map((likeness) => ({ traits: correctedLifeline, ...likeness })),
  { traits: () => [''], ...SAME_FINGERPRINT },
];

/**
 * Pairs today's findings with known ones, each at most once, so that a second copy of a mistake is left over.
 * Only a known finding that `mayHaveMoved` can be found again in another file.
 */
export function pair(
  current: readonly BaselineEntry[],
  known: readonly BaselineEntry[],
  mayHaveMoved: (entry: BaselineEntry) => boolean,
): Map<BaselineEntry, BaselineEntry> {
  const pairs = new Map<BaselineEntry, BaselineEntry>();
  const unpaired = new Set(known);

  for (const { traits, place, moves } of ROUNDS) {
    const keysOf: Keys = (entry) => traits(entry).map((key) => [entry.shape, place(entry), key].join('\0'));
    const candidates = new Map<string, Set<BaselineEntry>>();
    for (const entry of unpaired) {
      if (moves && !mayHaveMoved(entry)) continue;
      for (const key of keysOf(entry)) candidates.set(key, (candidates.get(key) ?? new Set()).add(entry));
    }

    for (const entry of current) {
      if (pairs.has(entry)) continue;
      const [match] = keysOf(entry).flatMap((key) => candidates.get(key)?.values().next().value ?? []);
      if (!match) continue;
      pairs.set(entry, match);
      unpaired.delete(match);
      for (const key of keysOf(match)) candidates.get(key)?.delete(match);
    }
  }
  return pairs;
}
