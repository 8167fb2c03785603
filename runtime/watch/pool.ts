import { AsyncResource } from 'node:async_hooks';
import { currentContext, type Context } from '../context.js';
import { createEvent, endOf, type Frame, type RuntimeEvent } from '../events.js';
import { currentLimit } from '../limits.js';
import { describeFrame } from '../output.js';
import type { Timeout } from '../recovery/recovery.js';
import { relayed } from '../relay.js';
import { report } from '../reporter.js';
import { summarise } from '../routes.js';
import type { Settings } from '../settings.js';
import { framesOf, trace, type Trace } from '../stacks/capture.js';
import { inSources } from '../stacks/source-maps.js';
import { nextTick, now } from '../time.js';
import { TimeoutError } from '../timeout-error.js';
import { WORKERS } from '../workers.js';
import { askIfOrdinary } from './file-kinds.js';
import { board } from './loop.js';
import { periodOf } from './protocol.js';

/** Who asked for a task. */
export interface Origin {
  api: string;
  trace: Trace;
  context: Context;
  limitMs: number;
}

const STEPWISE = ['readFile', 'writeFile', 'appendFile', 'zlib.'];
/** The share of its time that a stepwise call is charged while it is crowded. */
const CROWDED_SHARE = 0.1;

/** Oldest first, which is the order in which libuv hands them to its workers. */
const unfinished = new Set<Task>();
let reported = 0;
let finishes = 0;

/** What --enforce adds. */
interface Enforcer {
  isStartingUp(stack: Frame[]): boolean;
  recoverFrom(timeout: Timeout): void;
}

let enforcer: Enforcer | undefined;

export function enforceOnPool(given: Enforcer): void {
  enforcer = given;
}

export function hasAbandonedTasks(): boolean {
  return [...unfinished].some(({ hasFailed }) => hasFailed);
}

export function originHere(api: string): Origin {
  return { api, trace: trace(), context: currentContext(), limitMs: currentLimit() };
}

/** One call of an asynchronous API that works on the pool. */
export class Task {
  /** Time on a worker. Waiting in the queue is the fault of the tasks ahead. */
  heldMs = 0;
  /** --enforce runs some tasks off the pool, where they may first have to wait for a process to start. */
  place: 'pool' | 'elsewhere' | 'waiting' = 'pool';
  /** Set by --enforce: frees the worker when the task has timed out. */
  abandon?: () => void;
  /** Set by --enforce: runs when the work has ended, in time or not. */
  cleanUp?: () => void;
  /** True if the call goes back to the queue between steps. Its waits there cannot be told from its work. */
  hasSteps: boolean;
  /** Whether the task has had to share the pool or the loop, so that its time says little about its file. */
  wasCrowded = false;
  /** For a stepwise call on a path: whether that is an ordinary file, and so the last to suspect of holding a worker. */
  file: 'unknown' | 'being-inspected' | 'ordinary' | 'special' = 'unknown';
  hasFailed = false;
  /** Whether its outcome is a promise's. */
  isAwaited = false;
  /** The caller's async context, for a failure that comes from the sweep. */
  readonly #scope = new AsyncResource('EhpScanTask');
  #stall?: { event: RuntimeEvent; since: number };
  #allowedMs?: number;
  readonly #reject: (error: Error) => void;

  constructor(
    readonly origin: Origin,
    reject: (error: Error) => void,
    readonly firstArgument: unknown,
  ) {
    this.#reject = relayed(reject);
    this.hasSteps = STEPWISE.some((name) => origin.api.includes(name));
    unfinished.add(this);
  }

  /** The time after which it is failed: Infinity when only watching, and at start-up. */
  get allowedMs(): number {
    const { context, trace, limitMs } = this.origin;
    const isUnowned = !context.exchange && context.timeoutMs === undefined;
    return (this.#allowedMs ??=
      !enforcer || (isUnowned && enforcer.isStartingUp(framesOf(trace))) ? Infinity : limitMs);
  }

  /** Returns whether the caller still waits for the result. */
  finish(): boolean {
    finishes++;
    unfinished.delete(this);
    if (this.#stall) this.#report(endOf(this.#stall.event, now() - this.#stall.since));
    this.cleanUp?.();
    return !this.hasFailed;
  }

  inspectFile(): void {
    const { firstArgument: path } = this;
    if (this.file !== 'unknown' || !this.hasSteps || !this.origin.api.startsWith('fs.') || typeof path !== 'string')
      return;
    this.file = 'being-inspected';
    askIfOrdinary(path, (isOrdinary) => (this.file = isOrdinary ? 'ordinary' : 'special'));
  }

  reportStall(): void {
    if (this.#stall) return;
    this.#stall = { event: this.#event('stall'), since: now() - this.heldMs };
    this.#report(this.#stall.event);
  }

  /** Fails a task that was never started. */
  refuse(reason: string): void {
    this.fail(`was refused: ${reason}`);
    unfinished.delete(this);
  }

  fail(reason = `ran past its limit of ${this.origin.limitMs} ms`): void {
    if (this.hasFailed || !unfinished.has(this)) return;
    this.hasFailed = true;
    const { api, context, trace } = this.origin;
    const event = this.#event('timeout');
    const error = new TimeoutError(`${api} ${reason}`);
    error.stack = [String(error), ...event.stack.slice(0, Error.stackTraceLimit).map(describeFrame)].join('\n    at ');
    this.#report(event);
    // An error that is handed to a callback skips no code.
    enforcer?.recoverFrom({ error, event, context, stack: this.isAwaited ? framesOf(trace) : [] });
    this.abandon?.();
    this.#scope.runInAsyncScope(nextTick, process, this.#reject, error);
  }

  /** In the caller's context, where a subscriber finds its span. */
  #report(event: RuntimeEvent): void {
    this.#scope.runInAsyncScope(report, undefined, event);
  }

  #event(type: 'stall' | 'timeout'): RuntimeEvent {
    const { api, trace, context, limitMs } = this.origin;
    return createEvent(
      { type, id: `pool-${++reported}`, handler: 'worker-pool', elapsedMs: this.heldMs, timeoutMs: limitMs },
      { api, stack: inSources(framesOf(trace)), request: summarise(context) },
    );
  }
}

/** Returns the sweep, to be run at each period. */
export function poolSweeper(settings: Settings): () => void {
  const period = periodOf(settings);
  let lastSweep = board.awakeTime();
  let lastProgress = lastSweep;
  let seen = new Set<Task>();

  return () => {
    const time = board.awakeTime();
    // While the loop is held a finished task cannot say so, and must not be charged for the wait.
    const elapsed = Math.min(time - lastSweep, Math.max(4 * period, settings.timeoutMs / 4));
    lastSweep = time;
    if (finishes > 0) [lastProgress, finishes] = [time, 0];
    if (unfinished.size === 0 && seen.size === 0) return;
    const running = runningTasks();
    const hasQueue = unfinished.size > running.size;
    const isJammed = hasQueue && time - lastProgress > settings.timeoutMs / 4;
    const isCrowded = hasQueue || elapsed > 2 * period;
    // Older calls that are between two steps are now waiting behind the ones that are stuck.
    if (isJammed) for (const task of unfinished) task.inspectFile();
    for (const task of running) {
      const isDiscounted = task.hasSteps && isCrowded && (!isJammed || task.file === 'being-inspected');
      task.wasCrowded ||= isCrowded;
      if (seen.has(task)) task.heldMs += isDiscounted ? elapsed * CROWDED_SHARE : elapsed;
      if (task.heldMs <= task.origin.limitMs) continue;
      if (task.heldMs > task.allowedMs) task.fail();
      else task.reportStall();
    }
    seen = running;
  };
}

function runningTasks(): Set<Task> {
  const running = new Set<Task>();
  let free = WORKERS;
  // A task that has failed and not come back may hold its worker for good. Those behind it must still time out.
  for (const isLastResort of [false, true]) {
    for (const task of unfinished) {
      if (task.hasFailed || isLastResort !== (task.file === 'ordinary')) continue;
      if (task.place === 'pool' ? free-- > 0 : task.place === 'elsewhere') running.add(task);
    }
  }
  return running;
}
