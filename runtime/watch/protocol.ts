import type { MessagePort } from 'node:worker_threads';
import type { RuntimeEvent } from '../events.js';
import type { Settings } from '../settings.js';

/** The key, in the symbol registry, of the global function that the watchdog calls on the main thread. */
export const PROBE = 'ehp-scan.probe';

export interface WatchdogData {
  settings: Settings;
  memory: SharedArrayBuffer;
  port: MessagePort;
}

export interface PostedStall {
  event: RuntimeEvent;
  since: number;
}

/** How often the main thread beats and the watchdog looks. */
export function periodOf({ timeoutMs }: Settings): number {
  return Math.max(2, Math.min(timeoutMs / 40, 25));
}
