// The main thread's half of watching the event loop; watchdog.ts is the other.
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { currentContext } from '../context.js';
import { endOf } from '../events.js';
import { callbackLimit } from '../limits.js';
import { apply, type Method } from '../patch.js';
import { publish, report } from '../reporter.js';
import { summarise } from '../routes.js';
import type { Settings } from '../settings.js';
import { applyWithSpareFrames } from '../stacks/as-written.js';
import { framesOf, isStartUp, trace } from '../stacks/capture.js';
import { inLoadedSources } from '../stacks/source-maps.js';
import { nextTick, now, sleep } from '../time.js';
import { Board, MAIL, type Note } from './board.js';
import { PROBE, type PostedStall, type WatchdogData } from './protocol.js';

export const board = new Board();

const MAIL_PATIENCE_MS = 1000;

const { port1: inbox, port2: watchdogPort } = new MessageChannel();
const resolved = Promise.resolve();

export function watchLoop(settings: Settings): void {
  Object.defineProperty(globalThis, Symbol.for(PROBE), { value: answerProbe });
  const workerData: WatchdogData = { settings, memory: board.memory, port: watchdogPort };
  // No execArgv or env: the application's own preloads have no business in this thread.
  new Worker(new URL('./watchdog.js', import.meta.url), {
    workerData,
    transferList: [watchdogPort],
    execArgv: [],
    env: {},
  })
    .on('error', (error) => process.emitWarning(`ehp-scan's watchdog has stopped: ${error.message}`))
    .unref();
  // Watching begins at the first beat, and the script's first callback may be of either kind.
  setTimeout(beat).unref();
  setImmediate(beat).unref();
  process.on('exit', lastBeat);
}

/** A stall that is being written as the process ends would never be closed. */
function lastBeat(): void {
  const end = now() + MAIL_PATIENCE_MS;
  while (Atomics.load(board.mail, 0) === MAIL.coming && now() < end) sleep(1);
  beat();
}

/** Tells the watchdog that a callback has ended, and closes the stall that it reported, if any. */
export function beat(): void {
  const time = now();
  board.lastBeat[0] = time;
  if (Atomics.compareExchange(board.mail, 0, MAIL.posted, MAIL.none) !== MAIL.posted) return;
  for (let letter; (letter = receiveMessageOnPort(inbox));) {
    const { event, since } = letter.message as PostedStall;
    publish(event);
    report({ ...endOf(event, time - since), lines: board.hotLines.read() ?? event.lines });
  }
}

/** Runs `then` when the running callback has ended, with all the microtasks that it set off. */
export function afterCallback(then: () => void): void {
  // Not nextTick directly: a probe may have interrupted Node in the middle of changing that queue.
  void resolved.then(() => nextTick(then));
}

/** Runs as an interrupt, between any two steps of the application or of a regex. So it must not run a regex itself. */
function answerProbe(): void {
  afterCallback(beat);
  const note = takeNote(null);
  // The innermost frame is the expression that the watchdog evaluated.
  board.answer.write({ ...note, stack: note.stack.slice(1) });
}

/** Calls a function that may block in native code, having first told the watchdog from where. */
export function callNoted(api: string, original: Method, receiver: unknown, args: unknown[]): unknown {
  if (!board.call.isEmpty) return apply(original, receiver, args);
  if (board.lastBeat[0] === 0) return applyWithSpareFrames(original, receiver, args);
  board.call.write(takeNote(api));
  try {
    return applyWithSpareFrames(original, receiver, args);
  } finally {
    board.call.clear();
  }
}

function takeNote(api: string | null): Note {
  const taken = trace(Infinity);
  const request = summarise(currentContext());
  // JSON has no Infinity.
  const timeoutMs = Math.min(callbackLimit(), Number.MAX_SAFE_INTEGER);
  return { api, stack: inLoadedSources(framesOf(taken)), request, timeoutMs, startUp: isStartUp(taken) };
}
