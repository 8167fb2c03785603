// Gives events to the program's OpenTelemetry SDK, if it has one.
import { subscribe } from 'node:diagnostics_channel';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type * as OpenTelemetry from '@opentelemetry/api';
import { CHANNEL, type RuntimeEvent } from '../events.js';
import { GUARD_CHANNEL, type GuardEvent } from '../guard/events.js';
import { GAUGE, guardMeasurer, measure, METRICS, type Measurement } from './measurements.js';

type Api = typeof OpenTelemetry;

const PACKAGE = '@opentelemetry/api';
/** Where every copy of that package finds the SDK. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const SCOPE = 'ehp-scan';

let loaded: Api | null | undefined;

export function feedOpenTelemetry(): void {
  const measureGuard = guardMeasurer();
  subscribe(CHANNEL, (message) => {
    const api = findApi();
    if (!api) return;
    record(api, measure(message as RuntimeEvent));
    addToSpan(api, message as RuntimeEvent);
  });
  subscribe(GUARD_CHANNEL, (message) => {
    const api = findApi();
    if (api) record(api, measureGuard(message as GuardEvent));
  });
}

function findApi(): Api | null {
  if (!(REGISTRY in globalThis)) return null;
  if (loaded !== undefined) return loaded;
  for (const base of [resolve(process.argv[1] ?? 'index.js'), import.meta.url]) {
    try {
      return (loaded = createRequire(base)(PACKAGE) as Api);
    } catch {
      continue;
    }
  }
  process.emitWarning(`ehp-scan: install ${PACKAGE} beside the program to send it stalls and timeouts`);
  return (loaded = null);
}

function record({ metrics }: Api, measurements: Measurement[]): void {
  for (const [metric, amount, labels] of measurements) {
    // Asked for each time: an instrument that was made before the SDK started would never work.
    const meter = metrics.getMeter(SCOPE);
    const [name, options] = [`ehp_scan.${metric}`, { description: METRICS[metric] }];
    (metric === GAUGE ? meter.createUpDownCounter(name, options) : meter.createCounter(name, options)).add(
      amount,
      labels,
    );
  }
}

/** Subscribers run in the context of the work that the event is about. */
function addToSpan({ trace }: Api, event: RuntimeEvent): void {
  if (event.type === 'stall') return;
  const name = `ehp_scan.${event.type === 'stall-end' ? 'stall' : event.type}`;
  const attributes = {
    'ehp_scan.handler': event.handler,
    'ehp_scan.elapsed_ms': event.elapsedMs,
    'ehp_scan.api': event.api ?? undefined,
    'ehp_scan.reason': event.reason,
    'code.file.path': event.file ?? undefined,
    'code.line.number': event.line ?? undefined,
  };
  const active = trace.getActiveSpan();
  if (active?.isRecording()) return void active.addEvent(name, attributes);
  // The callback that stalled has often ended its span too, so the event gets a child of it.
  const startTime = Date.parse(event.time) - event.elapsedMs;
  trace.getTracer(SCOPE).startSpan(name, { startTime }).addEvent(name, attributes).end(Date.parse(event.time));
}
