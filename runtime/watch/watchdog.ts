// The watchdog's thread. While the main thread beats it only reads a number. When a beat is late it interrupts the
// main thread with a probe, which says where it stands and beats as soon as that callback ends: so a run of short
// callbacks is told from one long one, at no cost to a healthy server.
import { Session } from 'node:inspector';
import { workerData } from 'node:worker_threads';
import { createEvent } from '../events.js';
import { writeEvent } from '../output.js';
import { inMappedFiles } from '../stacks/source-maps.js';
import { now, sleep } from '../time.js';
import { Board, MAIL, type Note } from './board.js';
import { Profile } from './profile.js';
import { periodOf, PROBE, type PostedStall, type WatchdogData } from './protocol.js';

const { settings, memory, port } = workerData as WatchdogData;
const board = new Board(memory);
const period = periodOf(settings);

const LATE_MS = Math.min(Math.max(2 * period, settings.timeoutMs / 10), 100);
const ANSWER_PATIENCE_MS = 200;
const SAMPLE_MS = 50;
/** A long stall is sampled less often, in proportion. */
const SAMPLES_A_DOUBLING = 20;
/** Under --enforce a stall is what a TimeoutError did not end, so the error goes first. */
const HEAD_START_MS = settings.enforce ? 250 : 0;
const UNKNOWN: Note = { api: null, stack: [], request: null, timeoutMs: settings.timeoutMs, startUp: false };

let stalls = 0;
let isUnanswered = false;

for (;;) {
  pause();
  const since = board.lastBeat[0] ?? 0;
  if (since > 0 && now() - since > LATE_MS) follow(since);
}

function pause(): void {
  sleep(period);
  board.notePulse();
  board.flag[0] = 1;
}

/** Follows one late callback to its end. */
function follow(since: number): void {
  const isHeld = (): boolean => board.lastBeat[0] === since;
  // Earlier callbacks may have used some of the time since the beat; only the time since the probe is surely this one's.
  const probed = board.awakeTime();
  const profile = new Profile(since);
  isUnanswered = false;
  let note = ask(isHeld, UNKNOWN);
  let state: 'late' | 'announced' | 'excused' = 'late';
  profile.add(note.stack);
  for (; isHeld(); pause()) {
    const isOver = state === 'late' && passedLimit(probed, note) !== undefined;
    // Under --enforce a probe could catch the termination that is meant for a regex.
    const isSampled = state === 'announced' || (state === 'late' && !settings.enforce && !note.startUp);
    const isDue = profile.unseenMs > Math.max(SAMPLE_MS, (now() - since) / SAMPLES_A_DOUBLING);
    if (!isOver && !(settings.samples && isSampled && isDue)) continue;
    note = ask(isHeld, note);
    if (!isHeld()) return;
    profile.add(note.stack);
    if (state === 'announced') board.hotLines.write(profile.hotLines());
    const limit = state === 'late' && passedLimit(probed, note);
    if (!limit) continue;
    state = note.startUp ? 'excused' : 'announced';
    if (state === 'announced') announce(note, since, limit, profile);
  }
}

function passedLimit(probed: number, { timeoutMs }: Note): number | undefined {
  const time = board.awakeTime() - HEAD_START_MS;
  const [stretchStart = 0, stretchLimit = 0] = board.stretch;
  if (stretchLimit > 0 && time - stretchStart > stretchLimit) return stretchLimit;
  return time - probed > timeoutMs ? timeoutMs : undefined;
}

/** With no answer the thread is in native code, and all that an earlier answer still tells is whose callback it is. */
function ask(isHeld: () => boolean, earlier: Note): Note {
  // Native code answers no probe until it returns, and they would pile up.
  if (!isUnanswered || !board.answer.isEmpty) {
    board.answer.clear();
    probe();
  }
  isUnanswered = true;
  for (const asked = now(); isHeld() && now() - asked < ANSWER_PATIENCE_MS; pause()) {
    const note = board.call.read() ?? board.answer.read();
    // A stack cannot be read while another is being formatted.
    if (note) return note.stack.length > 0 ? note : { ...note, startUp: earlier.startUp };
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

function announce(note: Note, since: number, timeoutMs: number, profile: Profile): void {
  const facts = { type: 'stall', id: `loop-${++stalls}`, handler: 'event-loop', elapsedMs: now() - since } as const;
  const place = { ...note, stack: inMappedFiles(note.stack) };
  const event = { ...createEvent({ ...facts, timeoutMs }, place), lines: profile.hotLines() };
  board.hotLines.write(event.lines);
  Atomics.store(board.mail, 0, MAIL.coming);
  writeEvent(event, settings);
  port.postMessage({ event, since } satisfies PostedStall);
  Atomics.store(board.mail, 0, MAIL.posted);
}
