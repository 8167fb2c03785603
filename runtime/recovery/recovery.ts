// Decides what follows a TimeoutError, so that it never leads to a success for work that is lost or incomplete.
import { currentContext, type Context, type Exchange } from '../context.js';
import type { Frame, RuntimeEvent } from '../events.js';
import { hasListened } from '../listening.js';
import { report } from '../reporter.js';
import { wholeStack } from '../stacks/capture.js';
import { now } from '../time.js';
import { afterCallback, board } from '../watch/loop.js';
import { answerUnavailable, hasAdmittedFailure, withholdSuccess } from './answers.js';
import { hasCrashed, mayWrite, noteConnection, treatAsCrashed } from './crash.js';
import { Cut, isOwnAnswer } from './cut.js';
import { halfDone } from './half-done.js';
import { watchNativeCalls } from './native.js';
import { changesFiles, watchOutside } from './outside.js';
import { answerUncaughtTimeouts, noteRaised } from './uncaught.js';

export interface Timeout {
  error: Error;
  event: RuntimeEvent;
  context: Context;
  /** Whole, and as the code was run. */
  stack: Frame[];
}

interface Watched {
  cut: Cut;
  until: number;
  /** The stacks that may yet be read. A clean-up that runs long must not be slowed without end. */
  looks: number;
}

const WATCHED_MS = 5000;
const MOST_LOOKS = 2000;

/** Runs the runtime's own work, which the callback's limit must not end. */
let untimed: <T>(work: () => T) => T;
let findNativeCalls = (): void => undefined;
let lastTouch = { what: '', at: -Infinity };
/** By request. Work outside any is known only while its callback lasts. */
const watched = new Map<Exchange | undefined, Watched>();
/** What to do if an error turns out to be uncaught. */
const ifUncaught = new WeakMap<Error, () => void>();

export function prepareRecovery(runUntimed: typeof untimed): void {
  untimed = runUntimed;
  watchOutside(touch, mayWrite);
  findNativeCalls = watchNativeCalls(touch);
  answerUncaughtTimeouts((error) => ifUncaught.get(error)?.(), hasCrashed);
}

/** Whether a request may be served. One that has waited in the guard's queue may come here after a crash. */
export function admit(exchange: Exchange): boolean {
  noteConnection(exchange);
  findNativeCalls();
  if (hasCrashed()) answerUnavailable(exchange);
  return !hasCrashed();
}

function touch(what: string): void {
  const { exchange } = currentContext();
  if (watched.size > 0) stopResumedWork();
  if (exchange) exchange.touched ??= what;
  else if (!hasListened()) lastTouch = { what, at: now() };
}

/** To be called, untimed, before the error is thrown or handed to a callback. */
export function recoverFrom({ error, event, context, stack }: Timeout): void {
  const { exchange, timeoutMs } = context;
  noteRaised(error, context);
  const crash = (reason: string | undefined): void => {
    if (reason === undefined || hasCrashed()) return;
    report({ ...event, type: 'crash', reason });
    untimed(() => treatAsCrashed(exchange));
  };
  // An error that nobody hears of has ended a job, or left what it had begun.
  ifUncaught.set(error, () => {
    if (!exchange) crash(hasListened() ? 'nothing caught the error' : undefined);
    else if (timeoutMs === undefined) crash(exchange.touched && `it had used ${exchange.touched}`);
  });
  if (timeoutMs !== undefined) return;

  let cut = new Cut(error, []);
  try {
    cut = new Cut(error, stack);
    crash(doubtAbout(cut, event, exchange));
  } catch {
    // The code is nested deeper than the stack that is left.
    crash('its code could not be read, so what it had begun is not known');
  }
  if (exchange && !cut.hasFallback) withholdSuccess(exchange, () => untimed(() => isOwnAnswer(wholeStack())));
  if (!cut.couldResume || watched.has(exchange)) return;
  watched.set(exchange, { cut, until: now() + WATCHED_MS, looks: MOST_LOOKS });
  if (!exchange) afterCallback(() => watched.delete(undefined));
  board.flag[0] = 1;
}

/** Why the process cannot be trusted after this cut, if it cannot. */
function doubtAbout(cut: Cut, { handler, api, elapsedMs }: RuntimeEvent, exchange?: Exchange): string | undefined {
  const skipped = halfDone(cut.spots);
  if (skipped) return `it had yet to change ${skipped}`;
  // A pool task fails as a broken disk would make it, which skips nothing that the program does not expect.
  if (handler === 'worker-pool') {
    return hasListened() && elapsedMs > 0 && changesFiles(api ?? '') ? 'a write was left unfinished' : undefined;
  }
  if (exchange) return exchange.touched && `it had used ${exchange.touched}`;
  if (hasListened()) return 'it served no known request, so what it had begun is not known';
  const isRecent = lastTouch.at >= (board.lastBeat[0] ?? 0);
  return isRecent && !cut.isCaught ? `it had used ${lastTouch.what}` : undefined;
}

/** Throws the error again if the work that it cut is going on. While any could, every check comes here. */
export function stopResumedWork(): void {
  if (watched.size === 0) return;
  const time = now();
  for (const [key, { until, looks }] of watched) if (time > until || looks <= 0) watched.delete(key);
  board.flag[0] = 1;
  const { exchange } = currentContext();
  const entry = watched.get(exchange);
  if (!entry) return;
  entry.looks--;
  const { cut } = entry;
  const hasAdmitted = !exchange || cut.hasFallback || hasAdmittedFailure(exchange);
  if (untimed(() => cut.isResumedBy(wholeStack(), hasAdmitted))) throw cut.error;
}
