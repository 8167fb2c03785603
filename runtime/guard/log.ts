import { subscribe } from 'node:diagnostics_channel';
import { asLogLine, escapeControls, writeLine } from '../output.js';
import type { Settings } from '../settings.js';
import { GUARD_CHANNEL, type GuardEvent } from './events.js';

/** Conditioning's figures come each second; a flood is logged at the first, and then at every tenth. */
const FIGURES_A_LINE = 10;

/** Writes what the guard did to whom, where the runtime's other events go. */
export function logGuardEvents({ format, output }: Settings): void {
  let logged = 0;
  let skipped = FIGURES_A_LINE;
  subscribe(GUARD_CHANNEL, (message) => {
    const event = message as GuardEvent;
    if (event.type === 'conditioning') {
      const total = Object.values(event.closed).reduce((sum, count) => sum + count, event.shedRequests);
      if (++skipped < FIGURES_A_LINE || total === logged) return;
      [logged, skipped] = [total, 0];
    }
    const text = describe(event);
    if (text)
      writeLine(format === 'json' ? asLogLine(event, 'warn', text.split('\n')[0] ?? '') : `ehp-scan: ${text}`, output);
  });
}

function describe(event: GuardEvent): string | undefined {
  if (event.type === 'refusal') {
    const { requests, loopMs, poolMs } = event.cost;
    const cost = `${Math.round(loopMs)} ms of the event loop and ${Math.round(poolMs)} ms of the pool`;
    return [
      `refusing ${event.client} for ${event.forMs / 1000} s: its last ${requests} requests took ${cost}`,
      ...event.routes.map(
        (route) => `  ${Math.round(route.loopMs + route.poolMs)} ms in ${route.name}, for all clients`,
      ),
    ]
      .map(escapeControls)
      .join('\n');
  }
  if (event.type !== 'conditioning') return undefined;
  const closed = Object.entries(event.closed).flatMap(([why, count]) => (count > 0 ? [`${count} ${why}`] : []));
  const shed = event.shedRequests > 0 ? `; ${event.shedRequests} waiting requests got 503` : '';
  return `${event.connections} of ${event.maxConnections} connections in use; closed so far: ${closed.join(', ') || 'none'}${shed}`;
}
