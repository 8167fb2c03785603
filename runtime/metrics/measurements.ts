// What each event adds to which metric, for Prometheus and OpenTelemetry alike.
import type { RuntimeEvent } from '../events.js';
import type { GuardEvent } from '../guard/events.js';

export const METRICS = {
  stalls: 'Callbacks and pool tasks that passed the timeout',
  stall_seconds: 'The length of the stalls that have ended',
  stalls_in_progress: 'Stalls that have not ended',
  timeouts: 'TimeoutErrors raised',
  crashes: 'Processes that ended because a timeout left work half done',
  refusals: 'Times that the guard began to refuse a client',
  refused_requests: 'Requests answered with 429',
  shed_requests: 'Requests answered with 503 because too many were waiting',
  closed_connections: 'Connections closed to make room',
};

export type Metric = keyof typeof METRICS;
export type Measurement = [metric: Metric, amount: number, labels: Record<string, string>];

/** The one that also goes down. */
export const GAUGE: Metric = 'stalls_in_progress';

/** No label comes from a request, so no client can multiply the series. */
export function measure(event: RuntimeEvent): Measurement[] {
  const { handler, file, line } = event;
  const labels = { handler, location: file === null ? '' : `${file}:${line}` };
  switch (event.type) {
    case 'stall':
      return [
        ['stalls', 1, labels],
        [GAUGE, 1, { handler }],
      ];
    case 'stall-end':
      return [
        ['stall_seconds', event.elapsedMs / 1000, labels],
        [GAUGE, -1, { handler }],
      ];
    case 'timeout':
      return [['timeouts', 1, labels]];
    case 'crash':
      return [['crashes', 1, labels]];
  }
}

/** The guard's figures are totals, so this remembers the last ones. */
export function guardMeasurer(): (event: GuardEvent) => Measurement[] {
  const totals = new Map<string, number>();
  const growth = (metric: Metric, total: number, labels: Record<string, string> = {}): Measurement[] => {
    const key = [metric, ...Object.values(labels)].join();
    const earlier = totals.get(key) ?? 0;
    totals.set(key, total);
    // A defence that replaces another starts from nothing.
    return total === earlier ? [] : [[metric, total > earlier ? total - earlier : total, labels]];
  };
  return (event) => {
    if (event.type === 'refusal') return [['refusals', 1, {}]];
    if (event.type === 'accounting') return growth('refused_requests', event.refusedRequests);
    if (event.type !== 'conditioning') return [];
    const closed = Object.entries(event.closed).flatMap(([reason, total]) =>
      growth('closed_connections', total, { reason }),
    );
    return [...closed, ...growth('shed_requests', event.shedRequests)];
  };
}
