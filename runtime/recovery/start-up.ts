// Start-up goes on after the script's top level has returned. No client has caused it, and ending it would only make
// the next start fail in the same place.
import type { AnyNode } from 'acorn';
import { ownSources } from '../enforce/scripts.js';
import type { Frame } from '../events.js';
import { hasListened } from '../listening.js';
import { descendantsOf, isFunction, loopsAround, methodOf, spotOf, spotsOf, type Spot } from './own-code.js';

/** The methods that call a callback once, to go on with what their caller began. */
const CONTINUATIONS = new Set(['then', 'finally', 'listen']);

/** `stack` is whole, with the functions that await it. */
export function isStartingUp(stack: Frame[]): boolean {
  if (!hasListened() && ownSources().some((source) => source.includes('.listen('))) return true;
  const outermost = stack.findLast(({ file }) => file !== null && !file.startsWith('node:'));
  const root = outermost && spotOf(outermost);
  return (
    root !== undefined && runsOnceFromTopLevel(root, root.owner, root.surroundings) && !spotsOf(stack).some(takesJobs)
  );
}

function runsOnceFromTopLevel(spot: Spot, node: AnyNode, surroundings: AnyNode[]): boolean {
  const [parent] = surroundings;
  if (!parent) return true;
  const depth = surroundings.findIndex((outer) => isFunction(outer) || outer.type === 'Program');
  if (parent.type !== 'CallExpression') return isCalledOnlyAtTopLevel(spot, node, parent);
  const goesOn = parent.callee === node || CONTINUATIONS.has(methodOf(parent.callee) ?? '');
  return goesOn && runsOnceFromTopLevel(spot, surroundings[depth] as AnyNode, surroundings.slice(depth + 1));
}

/** `async function main() { … }` and `main()`, with no other mention. */
function isCalledOnlyAtTopLevel({ code }: Spot, node: AnyNode, parent: AnyNode): boolean {
  const declaration = parent.type === 'VariableDeclarator' ? parent : node;
  const variable = [...code.variables.values()].find(({ defs }) => defs[0]?.node === declaration);
  const [use, ...others] = variable?.references.filter((reference) => reference.isRead()) ?? [];
  if (!use || others.length > 0 || use.from.variableScope.block !== (code.program as unknown)) return false;
  return descendantsOf(code.program).some(
    (call) => call.type === 'CallExpression' && call.callee === (use.identifier as unknown),
  );
}

/** `for await (const job of queue)` and `while (true) await …` are the program at work, though they began at start-up. */
function takesJobs(spot: Spot): boolean {
  return loopsAround(spot).some((loop) => {
    if (loop.type === 'ForOfStatement') return loop.await;
    const isCounted = loop.type === 'ForInStatement' || (loop.type === 'ForStatement' && !!loop.update);
    return !isCounted && descendantsOf(loop).some(({ type }) => type === 'AwaitExpression');
  });
}
