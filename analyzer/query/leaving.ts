/** Which loops a piece of code is the end of. It runs once for such a loop, however many rounds came before. */
import { nodesIn, walk } from '../ir.js';
import type { Node } from '../ir.js';
import { memoized } from '../memoized.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';

/**
 * A `throw` goes on through the callers, and a `return` does not, though one of `true` or `false` may end a search. A
 * number is the label that is jumped to.
 */
export type Exit = 'throw' | 'return' | 'true' | 'false' | number;

const ENDED_BY: Record<string, Exit> = { some: 'true', find: 'true', findIndex: 'true', every: 'false' };

/** The nodes that one is in, from itself outward. */
function ancestorsOf(sought: Node | undefined, root: Node): Node[] | undefined {
  if (root === sought) return [root];
  let found: Node[] | undefined;
  walk(root, (child) => {
    if (child !== root) found ??= ancestorsOf(sought, child);
    return child === root;
  });
  return found && [...found, root];
}

export const ancestorsAt = memoized((site: Site) => ancestorsOf(site.node, functionAt(site).body) ?? [], new WeakMap());

/** How a statement is sure to end, if not by going on to the next. */
export function exitOf(node: Node): Exit | undefined {
  if (node.op === 'block') return exitAmong(node.items);
  if (node.op === 'return' && node.value.op === 'const' && typeof node.value.value === 'boolean')
    return node.value.value ? 'true' : 'false';
  return node.op === 'jump' ? node.label : node.op === 'throw' || node.op === 'return' ? node.op : undefined;
}

/** `mayReturn`: what comes before them may have given some other answer. */
function exitAmong(statements: Node[], mayReturn = false): Exit | undefined {
  for (const statement of statements) {
    const exit = exitOf(statement);
    if (exit === undefined && nodesIn(statement, 'return').length > 0) mayReturn = true;
    if (mayReturn && (exit === 'true' || exit === 'false')) return 'return';
    // It may `continue` before it gets further.
    if (exit !== undefined || nodesIn(statement, 'jump').length > 0) return exit;
  }
  return undefined;
}

export interface Leaving {
  /** The loops, and the calls that go through a collection, of which no further round follows. */
  loops: ReadonlySet<Node | undefined>;
  /** How the function then ends. An asynchronous one only settles a promise, which ends no loop. */
  exit: Exit | undefined;
}

/** What a promise's executor throws only rejects that promise. */
const makesAPromise = ({ node }: Site): boolean =>
  node?.op === 'call' && node.form === 'new' && node.name === 'Promise';

const mayThrow = (node: Node): boolean =>
  nodesIn(node, 'call').length + nodesIn(node, 'throw').length + nodesIn(node, 'await').length > 0;

/** Of two ways out, the one that leaves less. */
function nearer(a: Exit | undefined, b: Exit | undefined, ancestors: Node[]): Exit | undefined {
  const labels = ancestors.flatMap((node) =>
    node.op === 'loop' || node.op === 'each' ? [node.continues, node.breaks] : node.op === 'labelled' ? node.label : [],
  );
  const inside = [undefined, ...labels].filter((exit) => exit === a || exit === b);
  return inside.length > 0 ? inside[0] : a === b ? a : 'return';
}

/** `callee` says how a function that does the work there ends, if one does. */
export function leavingAt(site: Site, callee?: Pick<Leaving, 'exit'>): Leaving {
  const { isAsync } = functionAt(site);
  const loops = new Set<Node | undefined>();
  let exit: Exit | undefined = callee?.exit === 'throw' && !makesAPromise(site) ? 'throw' : undefined;
  let canThrow = callee !== undefined;
  if (callee?.exit && site.node?.op === 'call' && ENDED_BY[site.node.name] === callee.exit) loops.add(site.node);
  let inner: Node | undefined;
  const ancestors = ancestorsAt(site);
  const mayContinue = (statement: Node): boolean =>
    nodesIn(statement, 'jump').some(({ label }) =>
      ancestors.slice(ancestors.indexOf(statement) + 1).some((node) => 'continues' in node && node.continues === label),
    );
  for (const node of ancestors) {
    const isLoop = node.op === 'loop' || node.op === 'each';
    if (isLoop && exit === node.continues) exit = undefined;
    if (exit !== undefined) loops.add(node);
    const following =
      node.op === 'block' && exit === undefined ? node.items.slice(node.items.indexOf(inner as Node) + 1) : [];
    canThrow ||= following.some(mayThrow) || node.op === 'throw' || (node.op === 'call' && inner !== undefined);
    if (node.op === 'try' && node.handler && inner === node.body && canThrow)
      exit = nearer(exit === 'throw' ? exitOf(node.handler) : exit, exitOf(node.handler), ancestors);
    else if (isLoop ? exit === node.breaks : node.op === 'labelled' && exit === node.label) exit = undefined;
    else if (node.op === 'block' && inner && !mayContinue(inner))
      exit ??= exitAmong(following, nodesIn(inner, 'return').length > 0);
    else if (node.op === 'throw' || node.op === 'return') exit ??= node.op;
    inner = node;
  }
  return { loops, exit: isAsync || exit === 'return' ? undefined : exit };
}
