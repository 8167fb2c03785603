// The watchdog's thread. While the main thread beats it only reads a number. When a beat is late it interrupts the
// main thread with a probe, which says where it stands and beats as soon as that callback ends: so a run of short
// callbacks is told from one long one, at no cost to a healthy server.
import { Session } from 'node:inspector';
import { workerData } from 'node:worker_threads';
import { createEvent } from '../events.js';
import { writeEvent } from '../output.js';
import { now, sleep } from '../time.js';
import { Board, type Note } from './board.js';
import { periodOf, PROBE, type PostedStall, type WatchdogData } from './protocol.js';

const { settings, memory, port } = workerData as WatchdogData;
const board = new Board(memory);
const period = periodOf(settings);

const LATE_MS = Math.min(Math.max(2 * period, settings.timeoutMs / 10), 100);
const ANSWER_PATIENCE_MS = 200;
const SUSPENDED_AFTER_MS = 2000;
/** Under --enforce a stall is what a TimeoutError did not end, so the error goes first. */
const HEAD_START_MS = settings.enforce ? 250 : 0;
const UNKNOWN: Note = { api: null, stack: [], request: null, timeoutMs: settings.timeoutMs, startUp: false };

let stalls = 0;

for (;;) {
  pause();
  const since = board.lastBeat[0] ?? 0;
  if (since > 0 && now() - since > LATE_MS) follow(since);
}

/** Returns false if the whole process slept, as under SIGSTOP or a closed lid: that is nobody's stall. */
function pause(): boolean {
  const before = now();
  sleep(period);
  board.flag[0] = 1;
  return now() - before < SUSPENDED_AFTER_MS;
}

/** Follows one late callback to its end. */
function follow(since: number): void {
  const isHeld = (): boolean => board.lastBeat[0] === since;
  // Earlier callbacks may have used some of the time since the beat; only the time since the probe is surely this one's.
  const probed = now();
  let note = ask(isHeld, UNKNOWN);
  let settled = false;
  while (isHeld()) {
    if (!settled && passedLimit(probed, note)) {
      note = ask(isHeld, note);
      const limit = passedLimit(probed, note);
      if (limit && isHeld() && !note.startUp) announce(note, since, limit);
      settled = limit !== undefined;
    }
    if (!pause() && !settled) return;
  }
}

function passedLimit(probed: number, { timeoutMs }: Note): number | undefined {
  const time = now() - HEAD_START_MS;
  const [stretchStart = 0, stretchLimit = 0] = board.stretch;
  if (stretchLimit > 0 && time - stretchStart > stretchLimit) return stretchLimit;
  return time - probed > timeoutMs ? timeoutMs : undefined;
}

/** With no answer the thread is in native code, and all that an earlier answer still tells is whose callback it is. */
function ask(isHeld: () => boolean, earlier: Note): Note {
  board.answer.clear();
  probe();
  for (const asked = now(); isHeld() && now() - asked < ANSWER_PATIENCE_MS; pause()) {
    const note = board.call.read() ?? board.answer.read();
    if (note) return note;
  }
  return board.answer.read() ?? { ...earlier, api: null, stack: [] };
}

/** The session is closed at once, because Node will not exit quietly while one is open. */
function probe(): void {
  const session = new Session();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression: `globalThis[Symbol.for('${PROBE}')]()`, silent: true });
  session.disconnect();
}

function announce(note: Note, since: number, timeoutMs: number): void {
  const id = `loop-${++stalls}`;
  const event = createEvent({ type: 'stall', id, handler: 'event-loop', elapsedMs: now() - since, timeoutMs }, note);
  writeEvent(event, settings);
  port.postMessage({ event, since } satisfies PostedStall);
  Atomics.store(board.mail, 0, 1);
}
