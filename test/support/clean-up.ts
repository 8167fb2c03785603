import { AsyncLocalStorage } from 'node:async_hooks';
import { onTestFinished } from 'vitest';

const pending = new AsyncLocalStorage<(() => void)[]>();

/** `onTestFinished`, which by itself cannot tell concurrent tests apart, nor be used in `beforeAll`. */
export function whenFinished(cleanUp: () => void) {
  const list = pending.getStore();
  if (list) list.unshift(cleanUp);
  else onTestFinished(cleanUp);
}

/** Runs what `work` gave to `whenFinished` when it ends.  Each concurrent test is run in this way. */
export async function cleaningUp<T>(work: () => Promise<T>) {
  const list: (() => void)[] = [];
  try {
    return await pending.run(list, work);
  } finally {
    for (const cleanUp of list) cleanUp();
  }
}
