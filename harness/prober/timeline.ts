/** Reads the events of one attempt: how long was a handler held, and was it by the finding's code? */
import type { Frame, RuntimeEvent } from '../../runtime/events.js';
import type { TargetEvent } from '../agent/protocol.js';
import type { Blame } from './blame.js';

/** The watchdog's timeout. Far under what counts as a stall, so that smaller inputs are timed too. */
export const WATCHDOG_MS = 25;

const TIMERS = 'node:internal/timers';

interface Span {
  stall: RuntimeEvent;
  from: number;
  to: number;
}

interface Tick {
  pid: number;
  at: number;
  loopMs: number;
  poolMs: number;
  stack?: Frame[];
}

export class Timeline {
  /** How often the finding's line was reached, counted up to two. */
  runs = 0;
  threw?: string;
  /** Since when every look at the main thread has found it with nothing to do. */
  #idleSince?: number;
  /** The lines that the main thread has been seen on, and the CPU time that it has used since it came to a new one. */
  readonly #lines = new Set<string>();
  #staleMs = 0;
  #lastSign = Date.now();
  readonly #spans = new Map<string, Span>();
  readonly #ticks: Tick[] = [];

  constructor(private readonly blame: Pick<Blame, 'fallsOn'>) {}

  add(event: TargetEvent): void {
    if (event.type === 'ran') this.runs++;
    else if (event.type === 'threw') this.threw = event.message;
    else if (event.type === 'cpu') {
      this.#ticks.push(event);
      if (event.loopMs > 0) this.#lastSign = Date.now();
    } else if (event.type === 'sample') this.#addSample(event.pid, event.stack);
    else if (event.type === 'stall') {
      const from = Date.parse(event.time) - event.elapsedMs;
      this.#spans.set(`${event.pid} ${event.id}`, { stall: event, from, to: Infinity });
    } else if (event.type === 'stall-end') {
      const span = this.#spans.get(`${event.pid} ${event.id}`);
      if (span) span.to = Date.parse(event.time);
    }
  }

  /** Told by its stack: by its CPU time, a process that a busy machine starves would look idle too. */
  get idleMs(): number {
    return Date.now() - (this.#idleSince ?? Date.now());
  }

  /** The CPU time for which the main thread has only gone round lines that it was seen on before. */
  get circlingMs(): number {
    return this.#staleMs;
  }

  /** For how long, by the clock, no main thread has used any CPU time. Even one with nothing to do uses some. */
  get frozenMs(): number {
    return Date.now() - this.#lastSign;
  }

  get isHeld(): boolean {
    return this.#open.length > 0;
  }

  /** For how long, by the clock, the finding's call has now been waiting. */
  get waitedMs(): number {
    const own = this.#open.filter(({ stall }) => this.blame.fallsOn(stall.stack, stall.api));
    return Math.max(0, ...own.map(({ from }) => Date.now() - from));
  }

  get cpuMs(): number {
    return total(this.#ticks);
  }

  /** The most CPU time of any one stall, wherever it was spent. */
  get worstMs(): number {
    return this.#longest(() => true);
  }

  /** The most CPU time that any one stall spent in the finding's code. */
  get ownMs(): number {
    const tooShortToReport = total(this.#ticks.filter(({ stack }) => stack && this.blame.fallsOn(stack, null)));
    // The main thread's stack says nothing of a pool task, and cannot be had from inside a native call.
    const reported = this.#longest(({ stack }, stall) =>
      stall.handler === 'worker-pool' || !stack
        ? this.blame.fallsOn(stall.stack, stall.api)
        : this.blame.fallsOn(stack, stall.api),
    );
    return Math.max(reported, Math.min(tooShortToReport, WATCHDOG_MS));
  }

  #addSample(pid: number, stack: Frame[]): void {
    const ticks = this.#ticks.filter((tick) => tick.pid === pid && !tick.stack);
    for (const tick of ticks) tick.stack = stack;
    const working = isHousekeeping(stack) ? [] : stack.filter(({ file }) => file && file !== TIMERS);
    this.#idleSince = working.length > 0 ? undefined : (this.#idleSince ?? Date.now());
    const known = this.#lines.size;
    for (const { file, line, column } of working) this.#lines.add(`${file}:${line}:${column}`);
    this.#staleMs = this.#lines.size > known ? 0 : this.#staleMs + total(ticks);
  }

  get #open(): Span[] {
    return [...this.#spans.values()].filter(({ to }) => to === Infinity);
  }

  #longest(counts: (tick: Tick, stall: RuntimeEvent) => boolean): number {
    const times = [...this.#spans.values()].map(({ stall, from, to }) => {
      const within = this.#ticks.filter(({ pid, at }) => pid === stall.pid && at >= from && at <= to);
      const counted = within.filter((tick) => counts(tick, stall));
      // The garbage collector's threads add CPU time, but hold nothing for longer than the clock says.
      return Math.min(total(counted, stall.handler === 'event-loop' ? 'loopMs' : 'poolMs'), to - from);
    });
    return Math.max(0, ...times);
  }
}

/** The runtime's own timers never rest, and Node's lists, queues and debug logs run with them. */
const isHousekeeping = (stack: Frame[]): boolean =>
  stack.at(-1)?.file === TIMERS && stack.every(({ file }) => !file || file.startsWith('node:internal/'));

const total = (ticks: Tick[], of: 'loopMs' | 'poolMs' = 'loopMs'): number =>
  ticks.reduce((sum, tick) => sum + tick[of], 0);
