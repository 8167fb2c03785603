import { ANY_CHARACTER } from './alphabet.js';
import { parsePattern } from './pattern.js';
import { isPlainlyLinear, suspect } from './suspicion.js';

/** A longer pattern costs more to look at than the search for its input does. */
const LONGEST_GLANCE = 120;

const known = new Map<string, boolean>();

/** False for the many patterns that are linear at a glance, so that no search for their input is needed. */
export function mayBeSlow(source: string, flags: string, repeated: boolean): boolean {
  if (source.length > LONGEST_GLANCE) return true;
  const key = `${repeated}/${flags}/${source}`;
  let answer = known.get(key);
  if (answer === undefined) known.set(key, (answer = isSuspect(source, flags, repeated)));
  return answer;
}

function isSuspect(source: string, flags: string, repeated: boolean): boolean {
  try {
    const pattern = parsePattern(source, flags);
    return !!pattern && !isPlainlyLinear(suspect(pattern, pattern.samples.within(ANY_CHARACTER), repeated));
  } catch (error) {
    if (error instanceof RangeError) return true; // Too deep to read here; the judge will say so.
    throw error;
  }
}
