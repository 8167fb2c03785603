import type { Unknown } from '../evaluate/values.js';
import { subsumes } from './flow.js';
import type { Path } from './path.js';
import type { State } from './steps.js';

export const PATHS_AT_A_VALUE = 16;

/** The states that have been asked, so that none is asked again that can find no more. */
export class Asked {
  private readonly states = new Map<Unknown, State[]>();

  /** A value that is asked for this many fields is a node of some tree, and is then asked for all that is in it. */
  isWornOut({ value, path }: State): boolean {
    const earlier = path.keys.length > 1 ? (this.states.get(value) ?? []) : [];
    if (earlier.length < PATHS_AT_A_VALUE) return false;
    const paths = new Set<Path>(earlier.map((other) => other.path));
    return paths.size >= PATHS_AT_A_VALUE && !paths.has(path);
  }

  isNew(state: State): boolean {
    const { value, path, branch, wanted, flow } = state;
    const earlier = this.states.get(value);
    for (const other of earlier ?? [])
      if (
        other.path === path &&
        (other.branch === branch || !other.branch) &&
        (other.wanted & wanted) === wanted &&
        subsumes(other.flow, flow)
      )
        return false;
    if (!earlier?.push(state)) this.states.set(value, [state]);
    return true;
  }

  clear(): void {
    this.states.clear();
  }
}
