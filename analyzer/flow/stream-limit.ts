import type { Folder } from '../fold/folder.js';
import type { Frame, Node, Site } from '../link/graph.js';
import { ceilingOf, isOrdering, measured } from './comparisons.js';
import type { State } from './steps.js';
import { statesFrom } from './trace.js';

/** Less than this is a test for emptiness or a header's length, not a limit. */
const SMALLEST_LIMIT = 100;

/**
 * The limit in `size += chunk.length; if (size > MAX) req.destroy()`. Such a check guards no one use of the body, it
 * stops the stream; so any running total that is compared with a constant, where the chunks are gathered, counts.
 * `bytes` is NaN for a setting that cannot be read.
 */
export function streamLimit(arrival: State, folder: Folder): { bytes: number; site: Site } | undefined {
  const frames = new Set<Frame>();
  for (const { node, flow } of statesFrom(arrival)) {
    if (!flow.gathered && frames.size > 0) break;
    frames.add(node.frame);
  }
  for (const frame of frames)
    for (const [id, made] of frame.fn.code.entries()) {
      if (made.op !== 'binary' || !isOrdering(made.operator)) continue;
      const [left, right] = [frame.node(made.left), frame.node(made.right)];
      const ceiling = isSize(left) ? ceilingOf(right, folder) : isSize(right) ? ceilingOf(left, folder) : undefined;
      if (ceiling !== undefined && !(ceiling < SMALLEST_LIMIT)) return { bytes: ceiling, site: { frame, id } };
    }
  return undefined;
}

function isSize(node: Node, depth = 3): boolean {
  if (measured(node)) return true;
  const made = node.instruction;
  const operands = made?.op === 'concat' ? made.parts : made?.op === 'phi' ? made.inputs.map(({ value }) => value) : [];
  return depth > 0 && operands.some((id) => isSize(node.frame.node(id), depth - 1));
}
