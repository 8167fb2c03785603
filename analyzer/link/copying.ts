import { at } from '../ir.js';
import type { FunctionIr, ModuleIr, ValueId } from '../ir.js';

const MAX_INSTRUCTIONS = 250;

/** Methods that tie their arguments together, so that mixing two callers' arguments invents a route or a run. */
const ADDS_A_ROUTE = /^(?:get|post|put|patch|delete|all|on|\[\])$/;
const PAIRS_ITS_FIRST = /^(?:use|route|register|match|replace|split|assign)$/;

/** Mixing callers here would hold each one's data against every other's schema. */
export const APPLIES_A_SCHEMA = /^(?:safeP|p)arse(?:Async)?$|^validate(?:Async|Sync)?$/;
const TAKES_A_SCHEMA = /^(?:validate|compile|attempt|plainToInstance|plainToClass|Check)$/;

const CALLBACK_NAME = /^(?:cb|callback|done|fn|handler|listener)$/;

/** `contains(list, item)` is quadratic for a caller that loops, and not for the others. */
const SEARCHES = /^(?:includes|indexOf|some|find|findIndex)$/;
const MAX_SEARCH_HELPER = 16;

const costs = new WeakMap<FunctionIr, number>();

/**
 * What it costs, in instructions, to give each call of a function a copy of its own; 0 if they should share one.
 * Copies are for small functions that handle other functions, objects or patterns: with one frame,
 * `const guarded = (fn) => (req, res) => fn(req, res)` would send every route to every controller.
 */
export function copyCost(module: ModuleIr, fn: FunctionIr): number {
  let cost = costs.get(fn);
  if (cost === undefined) costs.set(fn, (cost = costOf(module, fn)));
  return cost;
}

function costOf(module: ModuleIr, fn: FunctionIr): number {
  const size = sizeOf(module, fn);
  if (size > MAX_INSTRUCTIONS) return 0;
  // Middleware calls `next`, but that is the framework's function and the same for every caller.
  const params = idsWhere(fn, (id) => {
    const made = at(fn.code, id);
    return made.op === 'rest' || (made.op === 'param' && made.index >= 0 && !/^(?:req|res|next)$/.test(made.name));
  });
  const isGeneric =
    !fn.isClass &&
    params.size > 0 &&
    (fn.returns.some(({ value }) => at(fn.code, value).op === 'function') ||
      fn.params.some((name) => CALLBACK_NAME.test(name)) ||
      takesARoute(fn) ||
      compilesRegex(module, fn) ||
      handles(module, fn, params));
  return isGeneric || makesRouter(fn) ? size : 0;
}

function sizeOf(module: ModuleIr, fn: FunctionIr): number {
  let size = fn.code.length;
  for (const made of fn.code)
    if (made.op === 'function' && size <= MAX_INSTRUCTIONS) size += sizeOf(module, at(module.functions, made.id));
  return size;
}

/** A factory's routers, or a base class's, each get routes of their own. */
const makesRouter = ({ code, returns, isClass }: FunctionIr): boolean =>
  (isClass ? code : returns.map(({ value }) => at(code, value))).some(
    (made) => made.op === 'call' && /^(?:express|\w*Router|connect|Koa|Hono)$/.test(made.name),
  );

/** `route(method, path, ...handlers)` of a home-made router. */
const takesARoute = ({ params }: FunctionIr): boolean =>
  params.some((name) => /^(?:method|verb)$/.test(name)) &&
  params.some((name) => /^(?:path|url|route|pattern)$/.test(name));

const compilesRegex = (module: ModuleIr, { code }: FunctionIr): boolean =>
  code.some(
    (made) =>
      (made.op === 'call' && made.name === 'RegExp') ||
      (made.op === 'function' && compilesRegex(module, at(module.functions, made.id))),
  );

/** Whether the function, or a closure in it, does more with the given values than compute from them. */
function handles(module: ModuleIr, fn: FunctionIr, given: Set<ValueId>): boolean {
  const isGiven = (id: ValueId | undefined): boolean => id !== undefined && given.has(id);
  const found = fn.code.some((made, id) => {
    switch (made.op) {
      case 'phi':
        if (made.inputs.some(({ value }) => given.has(value))) given.add(id);
        return false;
      case 'spread':
        return isGiven(made.object) || isGiven(made.source);
      case 'store':
        return made.index !== undefined && isGiven(made.object);
      case 'call':
        if (isGiven(made.callee)) return true;
        if (SEARCHES.test(made.name) && isGiven(made.receiver) && fn.code.length <= MAX_SEARCH_HELPER) return true;
        if (/^(?:test|exec|call|apply|bind)$/.test(made.name) && isGiven(made.receiver)) return true;
        if (APPLIES_A_SCHEMA.test(made.name) && made.args.length > 0 && isGiven(made.receiver)) return true;
        if (TAKES_A_SCHEMA.test(made.name) && made.args.length > 0 && made.args.every(isGiven)) return true;
        if (made.receiver === undefined || !made.args.some(isGiven)) return false;
        return (
          (PAIRS_ITS_FIRST.test(made.name) && isGiven(made.args[0])) ||
          (ADDS_A_ROUTE.test(made.name) && made.args.length > 1)
        );
      case 'function': {
        const inner = at(module.functions, made.id);
        const captured = idsWhere(inner, (innerId) => {
          const outer = at(inner.code, innerId);
          return outer.op === 'outer' && given.has(outer.value);
        });
        return captured.size > 0 && handles(module, inner, captured);
      }
      default:
        return false;
    }
  });
  return found || fn.returns.some(({ value }) => given.has(value));
}

function idsWhere({ code }: FunctionIr, test: (id: ValueId) => boolean): Set<ValueId> {
  const ids = new Set<ValueId>();
  for (let id = 0; id < code.length; id++) if (test(id)) ids.add(id);
  return ids;
}
