import { channel } from 'node:diagnostics_channel';
import { nextTick } from '../time.js';

/** The name of the diagnostics_channel that carries every `GuardEvent`. */
export const GUARD_CHANNEL = 'ehp-scan:guard';

/** What a client or a route has cost within the window. */
export interface Cost {
  name: string;
  requests: number;
  loopMs: number;
  poolMs: number;
}

export interface Refusal {
  client: string;
  forMs: number;
  /** 1 the first time, and one more each time that the client returns. */
  strike: number;
  cost: Cost;
  /** The three heaviest at that moment, whoever asked for them. */
  routes: Cost[];
}

export interface AccountingFigures {
  busy: boolean;
  /** From 0 to 1, over the last half second. */
  loopUtilization: number;
  poolUtilization: number;
  /** Whether requests are charged for all their callbacks, or only for the first and those of their bodies. */
  following: boolean;
  refusedRequests: number;
  /** The ten heaviest, heaviest first. */
  clients: Cost[];
  routes: Cost[];
}

/** What a connection was doing when it was closed to make room. */
export type Closure = 'incomplete' | 'idle' | 'slow-body' | 'slow-reader' | 'silent-stream';

export interface ConditioningFigures {
  connections: number;
  maxConnections: number;
  /** `hoarded`: its subnet held most of the places. `newcomer`: no other could make room for it. */
  closed: Record<Closure | 'hoarded' | 'newcomer' | 'renegotiation', number>;
  waitingRequests: number;
  /** Answered with 503, because too many were waiting. */
  shedRequests: number;
  /** Those whose clients left while they waited. They are run all the same. */
  abandonedRequests: number;
}

export interface OffloadFigures {
  unit: string;
  threads: number;
  running: number;
  queued: number;
  completed: number;
  failed: number;
  timedOut: number;
  refused: number;
}

type Facts =
  | ({ type: 'refusal' } & Refusal)
  | ({ type: 'accounting' } & AccountingFigures)
  | ({ type: 'conditioning' } & ConditioningFigures)
  | ({ type: 'offload' } & OffloadFigures);

export type GuardEvent = Facts & { pid: number; time: string };

/** How often figures go out. */
export const FIGURES_PERIOD_MS = 1000;

const events = channel(GUARD_CHANNEL);

export const stamped = (facts: Facts): GuardEvent => ({ ...facts, pid: process.pid, time: new Date().toISOString() });

/** The facts are gathered only if someone listens. Subscribers run in a callback of their own. */
export function publish(gather: () => Facts): void {
  if (!events.hasSubscribers) return;
  const event = stamped(gather());
  nextTick(() => events.publish(event));
}
