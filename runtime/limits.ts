import { currentContext } from './context.js';

let defaultLimit = Infinity;
let enclosingLimit: number | undefined;

export function setDefaultLimit(ms: number): void {
  defaultLimit = ms;
}

/** The time allowed to the code that is running, and to the pool tasks that it queues. */
export function currentLimit(): number {
  return currentContext().timeoutMs ?? defaultLimit;
}

/** The time allowed to the running callback as a whole, which a stricter stretch inside it does not lower. */
export function callbackLimit(): number {
  return enclosingLimit ?? currentLimit();
}

export function withCallbackLimit<T>(ms: number, work: () => T): T {
  const outer = enclosingLimit;
  enclosingLimit = ms;
  try {
    return work();
  } finally {
    enclosingLimit = outer;
  }
}
