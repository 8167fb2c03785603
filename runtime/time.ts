// Taken before the application loads, so that its fake timers cannot stop the watchdog's.
export const { setImmediate, setInterval, setTimeout, clearInterval, clearTimeout } = globalThis;
export const { nextTick } = process;
const { hrtime } = process;

/** Milliseconds on a monotonic clock that all threads share. */
export function now(): number {
  const [seconds, nanoseconds] = hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));
const { wait } = Atomics;

export function sleep(ms: number): void {
  wait(neverSignalled, 0, 0, ms);
}
