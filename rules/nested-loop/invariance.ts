import type { Iteration } from '../../analyzer/flow/iterations.js';
import { at, ELEMENT, KEY, NO_LOOP } from '../../analyzer/ir.js';
import type { Node, Site } from '../../analyzer/link/graph.js';

const MAX_DEPTH = 12;

/** Built-ins whose result is as large as their receiver, or for `Object`'s, their argument. */
const KEEPS_SIZE = /^(?:slice|map|filter|split|concat|reverse|keys|values|entries|from)$/;

/**
 * Whether every round of `outer` goes through the same collection, or through one that the rounds build up.
 * Going through a part of each item, however deep, adds up to the input once; so what cannot be shown is a no.
 */
export function isSameEachRound(extent: Node, outer: Iteration, depth = 0): boolean {
  if (!isInBody(extent, outer)) return true;
  const { frame, instruction: made, call, param } = extent;
  const same = (node: Node | undefined): boolean =>
    !!node && depth < MAX_DEPTH && isSameEachRound(node, outer, depth + 1);
  if (param !== undefined) {
    const [caller] = frame.callers;
    if (!caller || frame.callers.some((other) => other.call !== caller.call)) return false;
    if (caller.call === outer.site) return caller.call.name.startsWith('reduce') ? param === 0 : param === 2;
    return !caller.row && same(param < 0 ? caller.receiver : caller.args[param]);
  }
  if (call) {
    const operand = call.apis[0]?.module === '*' ? call.receiver : call.args[0];
    return call.targets.length === 0 && KEEPS_SIZE.test(call.name) && same(operand);
  }
  switch (made?.op) {
    case 'outer':
      return same(frame.enclosing(1).node(made.value));
    case 'load':
      return made.key !== ELEMENT && made.key !== KEY && same(frame.node(made.object));
    case 'binary':
      return made.operator === '-' && same(frame.node(made.left));
    case 'phi': {
      const inputs = made.inputs.map(({ value }) => frame.node(value));
      // `all = [...all, item]`
      const grows = inputs.some((input) => input.id > extent.id && (input.made || input.call?.name === 'concat'));
      return grows || inputs.every((input) => input.instruction?.op === 'const' || input.made || same(input));
    }
    default:
      return false;
  }
}

/** `for (const key of keys) if (key === 'data') …` gets there once. */
export function isForOneItem({ frame, id }: Site, { site, extent }: Iteration): boolean {
  const { code, guards } = frame.fn;
  if (frame !== site.frame || !/^(?:keys|entries)$/.test(extent.call?.name ?? '')) return false;
  for (let guard = at(guards, at(code, id).guard); guard.kind !== 'always'; guard = at(guards, guard.parent)) {
    const test = guard.kind === 'truthy' && guard.test > site.id ? at(code, guard.test) : undefined;
    if (test?.op === 'binary' && test.operator.startsWith('==') && at(code, test.right).op === 'const') return true;
  }
  return false;
}

function isInBody({ frame, id }: Node, { site, body = [] }: Iteration): boolean {
  if (body.includes(frame)) return true;
  if (frame !== site.frame) return false;
  const { code } = frame.fn;
  for (let { loop } = at(code, id); loop !== NO_LOOP; { loop } = at(code, loop)) if (loop === site.id) return true;
  return false;
}
