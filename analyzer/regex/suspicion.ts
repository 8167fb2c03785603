import { ambiguities, type Ambiguity } from './ambiguity.js';
import { buildAutomaton, TooLarge, type Automaton } from './automaton.js';
import type { CharacterSet } from './characters.js';
import type { Pattern } from './pattern.js';

const MAX_SUSPECTS = 400;

export interface Suspicion {
  automaton?: Automaton;
  suspects: Ambiguity[];
  /** Whether these are all the ways in which the pattern could be slow. */
  complete: boolean;
  /** Whether the pattern was too large to look at all of it. */
  cutShort: boolean;
}

export function suspect(pattern: Pattern, allowed: CharacterSet, repeated: boolean): Suspicion {
  const suspicion: Suspicion = { suspects: [], complete: false, cutShort: true };
  try {
    const automaton = buildAutomaton(pattern, allowed);
    suspicion.automaton = automaton;
    for (const ambiguity of ambiguities(automaton, repeated)) {
      if (suspicion.suspects.push(ambiguity) === MAX_SUSPECTS) return suspicion;
    }
    suspicion.cutShort = false;
    suspicion.complete = automaton.complete && pattern.exact;
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
  }
  return suspicion;
}

export const isPlainlyLinear = ({ suspects, complete }: Suspicion): boolean => complete && suspects.length === 0;
