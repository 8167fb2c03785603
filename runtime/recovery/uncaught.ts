import type { Context } from '../context.js';
import { apply, replace } from '../patch.js';
import { answerUnavailable } from './answers.js';

/** By the time that an error is known to be uncaught, the context that it was raised in is gone. */
const contexts = new WeakMap<object, Context>();

export function noteRaised(error: Error, context: Context): void {
  contexts.set(error, context);
}

/**
 * A request whose TimeoutError nothing catches gets a 503. Any other work's is an uncaught error like the rest, unless
 * `isEnding` says that the process is on its way out already.
 */
export function answerUncaughtTimeouts(onUncaught: (error: Error) => void, isEnding: () => boolean): void {
  // Not a listener: having one changes what Node does with every other error, and the application's own often exit.
  replace(process, 'emit', (emit) => {
    return function (this: NodeJS.Process, ...args) {
      const [event, thrown] = args;
      const error = event === 'uncaughtException' || event === 'unhandledRejection' ? timeoutIn(thrown) : undefined;
      if (!error) return apply(emit, this, args);
      onUncaught(error);
      const { exchange } = contexts.get(error) ?? {};
      if (!exchange) return apply(emit, this, args) || isEnding();
      answerUnavailable(exchange);
      return true;
    };
  });
}

/** Libraries wrap the errors that they pass on. */
function timeoutIn(error: unknown, depth = 5): Error | undefined {
  if (!(error instanceof Error) || depth === 0) return undefined;
  return contexts.has(error) ? error : timeoutIn(error.cause, depth - 1);
}
