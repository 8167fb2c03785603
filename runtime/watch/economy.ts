// Following each request through its callbacks adds a tenth to a trivial one before Node 24. An idle server can spare
// that and a busy one cannot, so it is left off while the server is busy, until a stall shows that it is needed.
import { performance } from 'node:perf_hooks';
import { FOLLOWS_BY_HOOKS, setStoring } from '../context.js';
import { setInterval } from '../time.js';

/** Requests a second that make a server busy: the first on their own, the second if its loop is half used. */
const [MANY_REQUESTS, SOME_REQUESTS] = [1000, 100];
/** Switching back and forth would throw away optimised code each time. */
const CALM_SECONDS = 30;

let requests = 0;

export function countRequest(): void {
  requests++;
}

export function economiseWhenBusy(): void {
  if (!FOLLOWS_BY_HOOKS) return;
  let earlier = performance.eventLoopUtilization();
  let calmSeconds = CALM_SECONDS;
  setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(earlier);
    const isBusy = requests > (utilization > 0.5 ? SOME_REQUESTS : MANY_REQUESTS);
    calmSeconds = isBusy ? 0 : calmSeconds + 1;
    setStoring(calmSeconds >= CALM_SECONDS);
    earlier = performance.eventLoopUtilization();
    requests = 0;
  }, 1000).unref();
}
