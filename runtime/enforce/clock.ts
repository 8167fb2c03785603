// Times the running callback for --enforce. Nothing marks a callback's start: the first check to see the watchdog's
// flag notes the time, and a check that sees it past the deadline throws. So most callbacks are never timed at all.
import { Script } from 'node:vm';
import { currentContext } from '../context.js';
import { createEvent } from '../events.js';
import { currentLimit } from '../limits.js';
import { apply, wrap } from '../patch.js';
import { recoverFrom, stopResumedWork } from '../recovery/recovery.js';
import { isStartingUp } from '../recovery/start-up.js';
import { relayContexts } from '../relay.js';
import { report } from '../reporter.js';
import { summarise } from '../routes.js';
import { FRAMES_KEPT, isLoading, trace, wholeStack } from '../stacks/capture.js';
import { inSources } from '../stacks/source-maps.js';
import { TimeoutError } from '../timeout-error.js';
import { afterCallback, board } from '../watch/loop.js';

/** A chain of promise callbacks, each of them short, may hold the loop for this many limits. */
const LIMITS_A_CHAIN = 10;
/** Code that has swallowed this many errors gets one at every check, until one escapes. */
const STRIKES = 3;
const SHORTEST_GRACE_MS = 50;
/** Lets the application's own code, called back from a built-in, reach a check before it would be terminated. */
const TERMINATION_DELAY_MS = 25;
const SECOND_TERMINATION_MS = 500;

/** A pause of the whole process is no callback's fault. */
const now = (): number => board.awakeTime();

class Budget {
  readonly start = now();
  deadline: number;
  lastSeen = this.start;
  strikes = 0;
  wasForgiven = false;

  constructor(
    readonly limitMs: number,
    /** False until the stack has shown that this is neither start-up nor a module being loaded. */
    public isTimed = false,
  ) {
    this.deadline = this.start + limitMs;
  }

  /** A long gap between checks was a call that nothing can interrupt, and this is only the innocent code after it. */
  see(time: number, longMs: number): void {
    const unseen = time - this.lastSeen;
    this.lastSeen = time;
    if (unseen <= longMs || this.wasForgiven) return;
    this.wasForgiven = true;
    this.deadline += unseen;
  }
}

const { flag } = board;
const { runInThisContext } = Script.prototype;
let callback: Budget | undefined;
let chain: Budget | undefined;
let timeouts = 0;

export function startClock(): void {
  // Each promise callback has a budget of its own.
  relayContexts(() => void (callback = undefined));
  // After an uncaught error Node runs listeners, and then the next timer, before any tick.
  wrap(process, '_fatalException', (handle, receiver, args) => (endTurn(), apply(handle, receiver, args)));
}

function endTurn(): void {
  callback = chain = undefined;
}

function runningCallback(): Budget {
  if (callback) return callback;
  callback = new Budget(currentLimit());
  const chainLimit = callback.limitMs * LIMITS_A_CHAIN;
  if (!chain) afterCallback(endTurn);
  // A link with a longer limit of its own lengthens the chain's.
  if (!chain || chain.limitMs < chainLimit) chain = new Budget(chainLimit);
  return callback;
}

/** Whether the running code is start-up, or the loading of a module. */
function isExempt(): boolean {
  if (isLoading(trace(Infinity))) return true;
  const { exchange, timeoutMs } = currentContext();
  return !exchange && timeoutMs === undefined && untimed(() => isStartingUp(wholeStack()));
}

export function untimed<T>(work: () => T): T {
  const wasIdle = !callback && !chain;
  try {
    return withBudget(Infinity, work);
  } finally {
    // The runtime's own work, such as instrumenting a module, starts nobody's clock.
    if (wasIdle) endTurn();
  }
}

function extend(budget: Budget, deadline: number): void {
  budget.deadline = deadline;
  if (chain && chain.strikes === 0) chain.deadline = Math.max(chain.deadline, deadline);
}

/** What instrumented code calls when it sees the flag. */
export function check(): void {
  flag[0] = 0;
  stopResumedWork();
  const budget = runningCallback();
  const time = now();
  // Left to run on, the clock would charge the loading of a program to whatever is queued behind it.
  if (!budget.isTimed && !currentContext().exchange && isLoading(trace(Infinity))) return endTurn();
  chain?.see(time, budget.limitMs);
  budget.see(time, budget.limitMs);
  const overrun = time > budget.deadline ? budget : chain && time > chain.deadline ? chain : undefined;
  if (!overrun) return;
  if (!budget.isTimed && isExempt()) return endTurn();
  throw strike(overrun, null);
}

/** The time that the running callback has left: Infinity at start-up and while a module loads. */
export function remainingMs(): number {
  const budget = runningCallback();
  budget.isTimed ||= budget.limitMs === Infinity || !isExempt();
  if (!budget.isTimed) return (endTurn(), Infinity);
  budget.lastSeen = now();
  return budget.deadline - budget.lastSeen;
}

/** The error for a call that has used up the callback's time. */
export function timedOut(api: string): TimeoutError {
  return strike(runningCallback(), api);
}

/** The error for a call that is not even started. The callback keeps the time that it has. */
export function refused(api: string, reason: string): TimeoutError {
  return raise(runningCallback(), api, `${api} was refused: ${reason}`, true);
}

function strike(budget: Budget, api: string | null): TimeoutError {
  const subject = api ?? (budget === chain ? 'A chain of promise callbacks' : 'The callback');
  const error = raise(budget, api, `${subject} ran past its limit of ${budget.limitMs} ms`, budget.strikes < STRIKES);
  budget.lastSeen = now();
  // The catch and finally blocks need some time of their own.
  if (++budget.strikes < STRIKES) extend(budget, now() + Math.max(currentLimit() / 4, SHORTEST_GRACE_MS));
  else flag[0] = 1;
  return error;
}

function raise({ start, limitMs }: Budget, api: string | null, message: string, isNews: boolean): TimeoutError {
  const error = new TimeoutError(message);
  const elapsedMs = now() - start;
  const context = currentContext();
  const stack = wholeStack();
  untimed(() => {
    const facts = { type: 'timeout', id: `timeout-${++timeouts}`, handler: 'event-loop', elapsedMs } as const;
    const place = { api, stack: inSources(stack.slice(0, FRAMES_KEPT)), request: summarise(context) };
    const event = createEvent({ ...facts, timeoutMs: limitMs }, place);
    if (isNews) report(event);
    recoverFrom({ error, event, context, stack });
  });
  return error;
}

/** Gives `work` a budget of its own. Time granted beyond the callback's limit is not held against the callback. */
export function withBudget<T>(ms: number, work: () => T): T {
  const outer = runningCallback();
  const own = (callback = new Budget(ms, true));
  const lengthened = ms > outer.limitMs && chain ? [outer, chain] : [];
  const deadlines = lengthened.map(({ deadline }) => deadline);
  for (const budget of lengthened) budget.deadline = Infinity;
  try {
    return work();
  } finally {
    callback = outer;
    outer.lastSeen = now();
    lengthened.forEach((budget, index) => (budget.deadline = (deadlines[index] ?? 0) + outer.lastSeen - own.start));
    if (outer.lastSeen > outer.deadline) flag[0] = 1;
  }
}

const LEAF = Symbol.for('ehp-scan.leaf');
const leaf: { run?: () => unknown } = {};
let leafScript: Script | undefined;

/** Runs one built-in that V8 can terminate. This starts a thread, so it is only for calls that could be slow. */
export function interruptibly<T>(api: string, work: () => T): T {
  if (!leafScript) {
    Object.defineProperty(globalThis, LEAF, { value: leaf });
    leafScript = new Script(`globalThis[Symbol.for('${LEAF.description}')].run()`, { filename: import.meta.url });
  }
  for (;;) {
    try {
      return withVmTimeout(api, (timeout) => {
        if (timeout === undefined) return work();
        // Twice, since a termination can be lost: one that lands while the watchdog reads the stack would end only that.
        return runLeaf(timeout + SECOND_TERMINATION_MS, () => runLeaf(timeout, work));
      });
    } catch (error) {
      // Terminated with time left: `vm` has counted a pause of the process.
      if (!wasTerminated(error)) throw error;
    }
  }
}

function wasTerminated(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}

function runLeaf<T>(timeout: number, work: () => T): T {
  leaf.run = work;
  try {
    return apply(runInThisContext, leafScript, [{ timeout, displayErrors: false }]) as T;
  } finally {
    leaf.run = undefined;
  }
}

/** Termination skips `finally`, so one that lands inside `withBudget` would leave the limit lifted. */
function savedBudgets(): () => void {
  const running = runningCallback();
  const deadlines = new Map([running, chain ?? running].map((budget) => [budget, budget.deadline]));
  return () => {
    if (!callback || callback === running) return;
    callback = running;
    for (const [budget, deadline] of deadlines) budget.deadline = deadline;
  };
}

/** Hands `run` the value for a `vm` timeout, if the code is timed, and turns that timeout into a TimeoutError. */
export function withVmTimeout<T>(api: string, run: (timeout: number | undefined) => T): T {
  const ms = remainingMs();
  if (ms <= 0) throw timedOut(api);
  if (ms >= 2 ** 31) return run(undefined);
  const restore = savedBudgets();
  try {
    return run(Math.ceil(ms) + TERMINATION_DELAY_MS);
  } catch (error) {
    restore();
    throw wasTerminated(error) && remainingMs() <= 0 ? timedOut(api) : error;
  }
}
