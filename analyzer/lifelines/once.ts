import { ALWAYS, at } from '../ir.js';
import type { FunctionIr, ValueId } from '../ir.js';
import type { Site } from '../link/graph.js';
import { memoized } from '../memoized.js';
import type { Trail } from './reach.js';

/** Whether the site fills a cache, as in `key ??= derive()` and `if (!this.key) this.key = derive()`. */
export const runsOnce = ({ frame, id }: Site): boolean => answersFor(frame.fn)(id);

const answersFor = memoized((fn: FunctionIr) => memoized((id: ValueId) => isFilling(fn, id)), new WeakMap());

function isFilling(fn: FunctionIr, step: ValueId): boolean {
  for (let id = at(fn.code, step).guard; id !== ALWAYS;) {
    const guard = at(fn.guards, id);
    if (guard.kind === 'always') break;
    const missing =
      guard.kind === 'truthy' || guard.kind === 'falsy' ? absent(fn, guard.test, guard.kind === 'truthy') : undefined;
    if (missing !== undefined && isFilledAfter(fn, missing, step)) return true;
    id = guard.parent;
  }
  return false;
}

export const fillsCache = ({ frame, id, next }: Trail): boolean =>
  id !== undefined && next !== undefined && (runsOnce({ frame, id }) || fillsCache(next));

/** The value that a test with this outcome finds to be missing. */
function absent(fn: FunctionIr, test: ValueId, holds: boolean): ValueId | undefined {
  const made = at(fn.code, test);
  if (made.op === 'unary') return made.operator === '!' ? absent(fn, made.operand, !holds) : undefined;
  if (made.op !== 'binary') return holds ? undefined : test;
  const other = at(fn.code, made.right);
  const isNothing = other.op === 'const' && (other.value === null || other.value === undefined);
  return isNothing && made.operator.startsWith(holds ? '==' : '!=') ? made.left : undefined;
}

function isFilledAfter({ code }: FunctionIr, value: ValueId, after: ValueId): boolean {
  const cache = at(code, value);
  const holder = cache.op === 'load' ? at(code, cache.object) : undefined;
  const outlivesRequest =
    holder?.op === 'outer' ? !/^re[qs]/.test(holder.name) : holder?.op === 'param' && holder.name === 'this';
  return code.slice(after).some((made) => {
    if (cache.op === 'outer') return made.op === 'assign' && made.cell === cache.cell && made.depth === cache.depth;
    return (
      cache.op === 'load' &&
      cache.index === undefined &&
      outlivesRequest &&
      made.op === 'store' &&
      made.key === cache.key
    );
  });
}
