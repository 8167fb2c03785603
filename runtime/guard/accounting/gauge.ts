import { performance } from 'node:perf_hooks';
import { WORKERS } from '../../workers.js';
import type { AccountingSettings } from './options.js';

/** Running totals at one moment. */
export interface Reading {
  time: number;
  /** The time that the loop has spent not waiting. */
  activeMs: number;
  poolMs: number;
}

const SPAN_MS = 500;

export const activeMs = (): number => performance.eventLoopUtilization().active;

/** Says whether the server is busy. It turns on and off at different levels, so that it does not flutter. */
export class Gauge {
  isBusy = false;
  loop = 0;
  pool = 0;
  readonly #readings: Reading[] = [];

  constructor(private readonly levels: Pick<AccountingSettings, 'busyAbove' | 'calmBelow'>) {}

  read(latest: Reading): void {
    const readings = this.#readings;
    readings.push(latest);
    while (latest.time - (readings[1]?.time ?? Infinity) >= SPAN_MS) readings.shift();
    const [earliest = latest] = readings;
    const span = Math.max(latest.time - earliest.time, SPAN_MS);
    this.loop = Math.min((latest.activeMs - earliest.activeMs) / span, 1);
    this.pool = Math.min((latest.poolMs - earliest.poolMs) / span / WORKERS, 1);
    const use = Math.max(this.loop, this.pool);
    this.isBusy = this.isBusy ? use >= this.levels.calmBelow : use > this.levels.busyAbove;
  }
}
