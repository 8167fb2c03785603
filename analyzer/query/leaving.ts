/** Which loops a piece of code is the end of. It runs once for such a loop, however many rounds came before. */
import { nodesIn, walk } from '../ir.js';
import type { Node } from '../ir.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';

/** A `throw` goes on through the callers, and a `return` does not. A number is the label that is jumped to. */
type Exit = 'throw' | 'return' | number;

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

/** How a statement is sure to end, if not by going on to the next. */
function exitOf(node: Node): Exit | undefined {
  if (node.op === 'block') return exitAmong(node.items);
  return node.op === 'jump' ? node.label : node.op === 'throw' || node.op === 'return' ? node.op : undefined;
}

function exitAmong(statements: Node[]): Exit | undefined {
  for (const statement of statements) {
    const exit = exitOf(statement);
    // It may `continue` before it gets further.
    if (exit !== undefined || nodesIn(statement, 'jump').length > 0) return exit;
  }
  return undefined;
}

export interface Leaving {
  /** The loops, and the calls that go through a collection, of which no further round follows. */
  loops: ReadonlySet<Node | undefined>;
  /** Whether the function then throws. An asynchronous one only rejects, which ends no loop. */
  throws: boolean;
}

/** What a promise's executor throws only rejects that promise. */
const makesAPromise = ({ node }: Site): boolean =>
  node?.op === 'call' && node.form === 'new' && node.name === 'Promise';

/** `isThrowing`: the site is a call, and what it has called throws. */
export function leavingAt(site: Site, isThrowing: boolean): Leaving {
  const { body, isAsync } = functionAt(site);
  const loops = new Set<Node | undefined>();
  let exit: Exit | undefined = isThrowing && !makesAPromise(site) ? 'throw' : undefined;
  let inner: Node | undefined;
  for (const node of ancestorsOf(site.node, body) ?? []) {
    const isLoop = node.op === 'loop' || node.op === 'each';
    if (isLoop && exit === node.continues) exit = undefined;
    if (exit !== undefined) loops.add(node);
    if (node.op === 'try' && node.handler && inner === node.body && exit === 'throw') exit = undefined;
    else if (isLoop ? exit === node.breaks : node.op === 'labelled' && exit === node.label) exit = undefined;
    else if (node.op === 'block') exit ??= exitAmong(node.items.slice(node.items.indexOf(inner as Node) + 1));
    else if (node.op === 'throw' || node.op === 'return') exit ??= node.op;
    inner = node;
  }
  return { loops, throws: exit === 'throw' && !isAsync };
}
