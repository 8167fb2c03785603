import { NO_LOOP } from '../ir.js';
import type { InstructionOf } from '../ir.js';
import { basesAt } from '../link/endpoints.js';
import { instructionAt } from '../link/graph.js';
import type { Call, Frame, Node, Site } from '../link/graph.js';
import { isOrdering } from './comparisons.js';
import { COUNT, ITEMS } from './traits.js';
import type { Traits } from './traits.js';

/** Instructions. A larger function is a task of its own for each item, not a helper that searches. */
const MAX_HELPER = 60;

/** A loop, or a call that goes through a collection, with the value that says how many rounds it takes. */
export interface Iteration {
  site: Site;
  extent: Node;
  /** What to ask of the extent: `ITEMS` of a collection, or `COUNT` of a number. */
  measure: Traits;
  /** Whether other work gets a turn between its rounds. */
  awaits: boolean;
  /** Seen from a site that it is around: the functions that each round enters on the way there. */
  body?: Frame[];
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
export function iterationsAround({ frame, id }: Site, depth: number, body: Frame[] = []): Iteration[] {
  const found: Iteration[] = [];
  const add = (iteration: Iteration | undefined, entered: Frame[]): unknown =>
    iteration && found.push({ ...iteration, body: entered });
  for (let { loop } = instructionAt({ frame, id }); loop !== NO_LOOP; { loop } = instructionAt({ frame, id: loop }))
    add(iterationOfLoop({ frame, id: loop }), body);
  if (depth <= 0 || body.includes(frame)) return found;
  // Of a function with several callers, one may loop and another pass the large collection.
  const isShared =
    new Set(frame.callers.map(({ call }) => call).filter((call) => !call?.frame.isInside(frame))).size > 1;
  const seen = new Set<Call>();
  for (const { call, row, timing, guessed } of frame.callers) {
    if (!call || timing !== 'now' || guessed || seen.has(call)) continue;
    if (!call.frame.isInside(frame) && (isShared || (!row && frame.fn.code.length > MAX_HELPER))) continue;
    seen.add(call);
    if (row?.iterates) add(iterationOfCall(call), [frame, ...body]);
    found.push(...iterationsAround(call, depth - 1, [frame, ...body]));
  }
  return found;
}
