import type { Folder } from '../../fold/folder.js';
import { APPLIES_A_SCHEMA } from '../../link/copying.js';
import type { Frame, Invocation } from '../../link/graph.js';
import { memoized } from '../../memoized.js';
import type { Limit } from '../limits.js';
import { readerFor } from './index.js';
import { limitAt } from './shape.js';

const schemaParamOf = memoized(
  ({ calls }: Frame): number | undefined =>
    calls.find(({ name, receiver }) => receiver?.param !== undefined && APPLIES_A_SCHEMA.test(name))?.receiver?.param,
  new WeakMap(),
);

/**
 * `const { body, error } = await parseRequest(request, schema)`: what a helper that applies its caller's schema hands
 * back is within that schema, be it the result or a field of the result. Which paths through the helper lead to an
 * error, and whether the caller heeds that, is not looked at.
 */
export function limitFromHelper(
  { callee, args }: Invocation,
  keys: readonly string[],
  folder: Folder,
): Limit | undefined {
  if (keys.length === 0) return undefined;
  const param = schemaParamOf(callee);
  const schema = param === undefined || param < 0 ? undefined : args[param];
  if (!schema) return undefined;
  const { bounds } = readerFor(folder).read(schema);
  return limitAt(bounds, keys) ?? (keys.length > 1 ? limitAt(bounds, keys.slice(1)) : undefined);
}
