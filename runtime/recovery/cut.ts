// Work that a TimeoutError has cut. Its `catch` and `finally` blocks may run and may answer, but it may not go on.
import type { AnyNode, TryStatement } from 'acorn';
import type { Frame } from '../events.js';
import {
  catcherAt,
  descendantsOf,
  holds,
  isHandlingError,
  loopsAround,
  spotOf,
  spotsOf,
  type Spot,
} from './own-code.js';

export class Cut {
  readonly spots: Spot[];
  /** Whether a `catch` returns a value of its own, which then goes straight to the answer. */
  readonly hasFallback: boolean;
  /** The spot whose `try` gets the error, and those that called it. Empty if the program's own code has no such `try`. */
  readonly #catching: Spot[];

  constructor(
    readonly error: Error,
    stack: Frame[],
  ) {
    this.spots = spotsOf(stack);
    const index = this.spots.findIndex(catcherAt);
    this.#catching = index < 0 ? [] : this.spots.slice(index);
    this.hasFallback = givesFallback(this.#catching, stack);
  }

  get isCaught(): boolean {
    return this.#catching.length > 0;
  }

  get couldResume(): boolean {
    return this.isCaught || this.spots.slice(1).some((spot) => loopsAround(spot).length > 0);
  }

  /** Whether this stack is the same work, past its `catch`. Work that has admitted its failure may finish its answer. */
  isResumedBy(stack: Frame[], hasAdmitted: boolean): boolean {
    const present = spotsOf(stack);
    if (present.some((spot) => isHandlingError(spot, { orFinally: true }))) return false;
    const hasMoved = (then: Spot): boolean =>
      present.some(({ owner, offset }) => {
        if (owner !== then.owner || offset === then.offset) return false;
        // The innermost function may be a helper that the error's handler uses too.
        const isCaller = this.#catching.includes(then) || then !== this.spots[0];
        if (isCaller && loopsAround(then).some((loop) => holds(loop, offset))) return true;
        return (
          this.#catching.includes(then) &&
          (offset < then.offset ? !hasAdmitted || then === this.#catching[0] : !hasAdmitted)
        );
      });
    return this.spots.some(hasMoved);
  }
}

/** Whether this stack is that of an error's handler, which knows that the work was not done. */
export function isOwnAnswer(stack: Frame[]): boolean {
  return spotsOf(stack).some((spot) => isHandlingError(spot));
}

function givesFallback([catcher, ...callers]: Spot[], stack: Frame[]): boolean {
  const statement = catcher && catcherAt(catcher);
  if (!statement || !returnsFreshValue(catcher, statement)) return false;
  // A built-in or a library in between, such as `map`, would go on to the next item.
  const between = stack.slice(stack.indexOf(catcher.frame), stack.indexOf((callers.at(-1) ?? catcher).frame));
  return between.every(spotOf) && loopsAround(catcher).length === 0 && callers.every(passesValueOn);
}

/** Not what the `try` block had got so far. */
function returnsFreshValue({ code }: Spot, { block, handler }: TryStatement): boolean {
  const last = handler?.body.body.at(-1);
  if (last?.type !== 'ReturnStatement' || !last.argument) return false;
  const variablesIn = (node: AnyNode): unknown[] =>
    descendantsOf(node).flatMap((one) => (one.type === 'Identifier' && code.variables.get(one)) || []);
  const worked = descendantsOf(block).flatMap((node) => {
    if (node.type === 'AssignmentExpression') return variablesIn(node.left);
    if (node.type === 'UpdateExpression') return variablesIn(node);
    const isCommand = node.type === 'ExpressionStatement' && node.expression.type === 'CallExpression';
    return isCommand && 'callee' in node.expression ? variablesIn(node.expression.callee) : [];
  });
  return !variablesIn(last.argument).some((variable) => worked.includes(variable));
}

/** The call's result is returned, or is an argument of the function's last call. */
function passesValueOn(spot: Spot): boolean {
  const { path, owner, offset } = spot;
  if (loopsAround(spot).length > 0) return false;
  const [statement, block] = path.slice(
    path.findIndex(({ type }) => type.endsWith('Statement') || type === owner.type),
  );
  if (statement === owner || statement?.type === 'ReturnStatement') return true;
  const isLast = block?.type === 'BlockStatement' && block.body.at(-1) === statement && path.at(-2) === block;
  return (
    isLast && path.some((node) => node.type === 'CallExpression' && node.arguments.some((arg) => holds(arg, offset)))
  );
}
