import { channel, subscribe } from 'node:diagnostics_channel';
import { alwaysStore } from './context.js';
import { CHANNEL, type RuntimeEvent } from './events.js';
import { GUARD_CHANNEL, type GuardEvent } from './guard/events.js';
import { guardMeasurer } from './metrics/measurements.js';
import { tally } from './metrics/tally.js';
import { writeEvent } from './output.js';
import type { Settings } from './settings.js';
import { nextTick } from './time.js';

const events = channel(CHANNEL);
let destination: Settings;

export function reportTo(settings: Settings): void {
  destination = settings;
  const { metricsFolder } = settings;
  const measure = guardMeasurer();
  if (metricsFolder) subscribe(GUARD_CHANNEL, (event) => tally(metricsFolder, measure(event as GuardEvent)));
}

export function report(event: RuntimeEvent): void {
  // Whatever stalled is likely to again, and the next event should name its request.
  if (!destination.enforce) alwaysStore();
  writeEvent(event, destination);
  publish(event);
}

/** Subscribers are the application's code, so they run in a callback of their own, not inside the late one. */
export function publish(event: RuntimeEvent): void {
  if (events.hasSubscribers) nextTick(() => events.publish(event));
}
