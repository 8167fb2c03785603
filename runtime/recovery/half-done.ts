// Whether an error thrown on a stack leaves shared memory half changed: the code before it has begun something, and
// the code that it skips would have finished it.
import type { AnyNode } from 'acorn';
import { Changes, type Change } from './changes.js';
import { childrenOf, holds, isFunction, loopsAround, type Spot } from './own-code.js';

/** A function's code, as it lies about the place where it stands. */
interface Split {
  done: AnyNode[];
  skipped: AnyNode[];
  /** Its `catch` and `finally` blocks. */
  cleanUp: AnyNode[];
}

/** The code that the error skips, if that matters. */
export function halfDone(spots: Spot[]): string | undefined {
  const running = spots.map(({ owner }) => owner);
  const [done, skipped, cleanUp]: [Change[], Change[], Change[]] = [[], [], []];
  for (const spot of spots) {
    // Afresh for each node, since `Changes` follows a function only once.
    const changes = (): Changes => new Changes(spot.code, running);
    const changesIn = (nodes: AnyNode[]): Change[] => nodes.flatMap((node) => changes().of(node));
    const split = splitAt(spot);
    done.push(...changesIn(split.done));
    skipped.push(...changesIn(split.skipped));
    cleanUp.push(...changesIn(split.cleanUp));
    for (const node of spot.path) if (node.type === 'AssignmentExpression') skipped.push(...changes().ownOf(node));

    // `semaphore.take(() => { … }).then(() => { … })`, in a function: at the top level it would declare a route.
    const [call] = spot.surroundings;
    if (call?.type !== 'CallExpression' || !spot.surroundings.some(isFunction)) continue;
    done.push(...changes().ofCommand(call));
    for (const link of laterLinks(spot.surroundings)) skipped.push(...changes().ownOf(link));
  }
  const isLeft = ({ subject }: Change): boolean => !cleanUp.some((change) => change.subject === subject);
  const begun = done.filter(isLeft);
  const finishes = (change: Change): boolean =>
    change.isRelease ||
    begun.some((first) => first.subject === change.subject || (first.isSharedWrite && change.isSharedWrite));
  return skipped.filter(isLeft).find(finishes)?.text;
}

function splitAt(spot: Spot): Split {
  const { path, offset } = spot;
  const loops = loopsAround(spot);
  const split: Split = { done: [...loops], skipped: [...loops], cleanUp: [] };
  let hasLeft = false;
  for (const node of path) {
    if (node.type === 'TryStatement') {
      split.cleanUp.push(...childrenOf(node).filter((block) => block.start > offset));
      continue;
    }
    for (const part of partsRunWith(node, offset)) {
      if (part.end <= offset) split.done.push(...completed(part));
      else if (!holds(part, offset) && !hasLeft) {
        split.skipped.push(part);
        hasLeft = leaves(part);
      }
    }
    hasLeft ||= node.type === 'ReturnStatement' || node.type === 'ThrowStatement';
  }
  return split;
}

/** Without the branches that were not taken. */
function partsRunWith(node: AnyNode, offset: number): AnyNode[] {
  const isBranching = node.type === 'IfStatement' || node.type === 'ConditionalExpression';
  if (isBranching && !holds(node.test, offset)) return [node.test];
  if (node.type === 'SwitchStatement' && !holds(node.discriminant, offset)) return [node.discriminant];
  return childrenOf(node);
}

/** Of an earlier statement, the parts that can have run if the function went on. */
function completed(node: AnyNode): AnyNode[] {
  if (node.type !== 'IfStatement') return [node];
  const branches = [node.consequent, node.alternate ?? []].flat();
  return [node.test, ...branches.filter((branch) => !leaves(branch)).flatMap(completed)];
}

function leaves(node: AnyNode): boolean {
  if (node.type === 'BlockStatement') return node.body.some(leaves);
  return node.type === 'ReturnStatement' || node.type === 'ThrowStatement';
}

/** The `then` calls that follow a callback's own, up to a `catch` or `finally`, after which the chain goes on. */
function laterLinks([, ...outer]: AnyNode[]): AnyNode[] {
  const [member, call] = outer;
  const isThen = member?.type === 'MemberExpression' && 'name' in member.property && member.property.name === 'then';
  return isThen && call?.type === 'CallExpression' ? [call, ...laterLinks(outer.slice(1))] : [];
}
