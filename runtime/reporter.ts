import { channel } from 'node:diagnostics_channel';
import { alwaysFollow } from './context.js';
import { CHANNEL, type RuntimeEvent } from './events.js';
import { writeEvent } from './output.js';
import type { Settings } from './settings.js';
import { nextTick } from './time.js';

const events = channel(CHANNEL);
let destination: Settings;

export function reportTo(settings: Settings): void {
  destination = settings;
}

export function report(event: RuntimeEvent): void {
  // Whatever stalled is likely to again, and the next event should name its request.
  alwaysFollow();
  writeEvent(event, destination);
  publish(event);
}

/** Subscribers are the application's code, so they run in a callback of their own, not inside the late one. */
export function publish(event: RuntimeEvent): void {
  if (events.hasSubscribers) nextTick(() => events.publish(event));
}
