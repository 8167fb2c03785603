import { NO_LOOP } from '../ir.js';
import type { InstructionOf } from '../ir.js';
import { basesAt } from '../link/endpoints.js';
import { instructionAt } from '../link/graph.js';
import type { Call, Frame, Node, Site } from '../link/graph.js';
import { isOrdering } from './comparisons.js';
import { COUNT, ITEMS } from './traits.js';
import type { Traits } from './traits.js';

/** A loop, or a call that goes through a collection, with the value that says how many rounds it takes. */
export interface Iteration {
  site: Site;
  extent: Node;
  /** What to ask of the extent: `ITEMS` of a collection, or `COUNT` of a number. */
  measure: Traits;
  /** Whether other work gets a turn between its rounds. */
  awaits: boolean;
  /** It is around a site only by way of a function that calls itself. */
  recurses?: true;
}

export function iterationOfCall(call: Call): Iteration | undefined {
  const endpoint = call.targets.length === 0 ? call.rows.find((row) => row.iterates)?.iterates : undefined;
  const [extent] = endpoint ? basesAt(call, endpoint) : [];
  return extent && { site: call, extent, measure: ITEMS, awaits: false };
}

export function iterationOfLoop(site: Site): Iteration | undefined {
  const loop = instructionAt(site) as InstructionOf<'loop'>;
  const extent = loop.over === undefined ? upperBoundOf(site) : site.frame.node(loop.over);
  return extent && { site, extent, measure: loop.over === undefined ? COUNT : ITEMS, awaits: loop.awaits ?? false };
}

/** Of `i < n`, `n`; of `i > 0` and `while (n--)`, the counter, which starts from the bound. */
export function upperBoundOf(site: Site): Node | undefined {
  const { test } = instructionAt(site) as InstructionOf<'loop'>;
  const node = test === undefined ? undefined : site.frame.node(test);
  const made = node?.instruction;
  if (made?.op !== 'binary') return node;
  if (isOrdering(made.operator)) return site.frame.node(made.operator.startsWith('<') ? made.right : made.left);
  return made.operator.startsWith('!=') ? site.frame.node(made.right) : undefined;
}

/** The iterations whose body holds the site, in its own function or up to `depth` calls out. */
export function iterationsAround({ frame, id }: Site, depth: number, inner: Frame[] = []): Iteration[] {
  const found: (Iteration | undefined)[] = [];
  for (let { loop } = instructionAt({ frame, id }); loop !== NO_LOOP; { loop } = instructionAt({ frame, id: loop }))
    found.push(iterationOfLoop({ frame, id: loop }));
  for (const { call, row, timing, guessed } of depth > 0 ? frame.callers : []) {
    if (!call || timing !== 'now' || guessed) continue;
    if (row?.iterates) found.push(iterationOfCall(call));
    // Of a function with several callers, one may loop and another pass the large collection.
    else if (!row && frame.callers.filter((other) => !other.call?.frame.isInside(frame)).length > 1) continue;
    const recurses = [frame, ...inner].some((entered) => call.frame.isInside(entered));
    for (const outer of iterationsAround(call, depth - 1, [frame, ...inner]))
      found.push(recurses ? { ...outer, recurses } : outer);
  }
  return found.filter((iteration) => iteration !== undefined);
}
