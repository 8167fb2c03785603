/** The running target: started when it is needed, and again after an input that it did not come back from. */
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MEMORY_LIMIT_MB, type Move } from '../agent/protocol.js';
import type { Case, Launch, Plan } from '../plan.js';
import { Blame } from './blame.js';
import { EventLog } from './event-log.js';
import { endProcess, startProcess } from './launch.js';
import { Timeline } from './timeline.js';

export interface Observation {
  /** How often the finding's line was reached, counted up to two. */
  runs: number;
  /** CPU time of the longest stall in the finding's code, and of the longest anywhere. */
  ownMs: number;
  worstMs: number;
  /** How long the finding's call had been waiting, if it still was at the end. */
  waitedMs: number;
  /** The target was ended while it was still held. */
  cutOff: boolean;
  /** Such as "answered 404" or "threw TypeError: …". */
  answer: string;
}

export type Send = (target: Target, signal: AbortSignal) => Promise<string>;

export class StartFailure extends Error {
  constructor(
    message: string,
    readonly stderr: string,
  ) {
    super(message);
  }
}

export const LONGEST_WAIT_MS = 1000;
const LONGEST_STALL_MS = 1500;
const POLL_MS = 10;
const RESTING_MS = 3;
const STDERR_KEPT = 8192;
/** By the clock, so they allow for a busy machine. */
const PATIENCE = { idleMs: 2000, heldMs: 30_000, idleStartMs: 5000, startMs: 60_000 };

export class Target {
  ports: number[] = [];
  /** Where it has tried to connect to. */
  readonly contacts = new Set<string>();
  readonly #blame: Blame;
  #running?: { child: ChildProcess; log: EventLog };
  #isReady = false;
  #ending?: string;
  #stderr = '';
  #calls = 0;

  constructor(
    readonly launch: Launch,
    item: Case,
    private readonly plan: Plan,
  ) {
    this.#blame = new Blame(item, plan);
  }

  async start(): Promise<void> {
    if (this.#running && !this.#ending) return;
    this.stop();
    this.#spawn();
    const isConfigured = this.launch.kind === 'command' && this.launch.configured;
    const timeline = new Timeline(this.#blame);
    const idleLimit = isConfigured ? Infinity : PATIENCE.idleStartMs;
    for (const deadline = Date.now() + PATIENCE.startMs; !this.#isReady; this.#read(timeline)) {
      if (this.#ending) throw new StartFailure(`${this.#ending} before it was ready`, this.#stderr);
      if (timeline.idleMs > idleLimit || Date.now() > deadline)
        throw new StartFailure('did not become ready', this.#stderr);
      await sleep(POLL_MS);
    }
  }

  stop(): void {
    if (!this.#running) return;
    endProcess(this.#running.child);
    this.#running.log.close();
    this.#running = undefined;
  }

  /** Sends one input, and watches until the target is at rest or has shown enough. */
  async observe(send: Send, { waits = false } = {}): Promise<Observation> {
    this.#read(new Timeline(this.#blame));
    await this.start();
    const timeline = new Timeline(this.#blame);
    const sending = new AbortController();
    let answer: string | undefined;
    const answered = send(this, sending.signal).then((text) => (answer = text));
    const deadline = Date.now() + PATIENCE.heldMs;
    let cutOff = false;
    for (let isOver = false; !isOver && !cutOff;) {
      const [hadAnswer, before] = [answer ?? timeline.threw, timeline.cpuMs];
      await (hadAnswer
        ? sleep(this.launch.kind === 'library' ? 1 : POLL_MS)
        : Promise.race([answered, sleep(POLL_MS)]));
      this.#read(timeline);
      // Work may go on after the answer.
      const isAtRest = hadAnswer ? timeline.cpuMs - before < RESTING_MS : timeline.idleMs > PATIENCE.idleMs;
      isOver = this.#ending !== undefined || (isAtRest && !timeline.isHeld);
      cutOff = timeline.cpuMs > 2 * LONGEST_STALL_MS || timeline.worstMs > LONGEST_STALL_MS || Date.now() > deadline;
      cutOff ||= waits && timeline.waitedMs > LONGEST_WAIT_MS;
    }
    const { runs, ownMs, worstMs, waitedMs, threw } = timeline;
    const outcome = this.#ending ?? (threw ? `threw ${threw}` : (answer ?? 'did not answer'));
    sending.abort();
    if (cutOff) this.stop();
    return { runs, ownMs, worstMs, waitedMs, cutOff, answer: outcome };
  }

  /** Has the host make a call into the library. */
  call(moves: Move[], signal: AbortSignal): Promise<string> {
    const [child, id] = [this.#running?.child, ++this.#calls];
    return new Promise((resolve) => {
      const listen = (reply: { id?: number; answer: string }): unknown => reply?.id === id && resolve(reply.answer);
      child?.on('message', listen).send({ id, moves }, () => undefined);
      signal.addEventListener('abort', () => child?.off('message', listen));
    });
  }

  #spawn(): void {
    const { plan, launch } = this;
    const log = new EventLog(join(plan.scratch, 'events.jsonl'));
    const orders = { ...this.#blame.whereabouts, log: log.file, sandboxed: plan.sandboxed, proberPid: process.pid };
    const child = startProcess(launch, orders, plan);
    this.#running = { child, log };
    [this.ports, this.#isReady, this.#ending, this.#stderr] = [[], false, undefined, ''];

    const ended = (how: string): void => {
      if (this.#running?.child === child) this.#ending ??= how;
    };
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT);
    });
    child.on('error', (error) => ended(`could not be started (${error.message})`));
    // Not at once: its last words may still be in the pipe.
    child.on('exit', (code, signal) => setTimeout(ended, POLL_MS, `ended with ${signal ?? `status ${code}`}`));
  }

  #read(timeline: Timeline): void {
    const isHosted = this.launch.kind === 'library' || this.launch.kind === 'handlers';
    for (const event of this.#running?.log.read() ?? []) {
      timeline.add(event);
      if (event.type === 'listening' && !this.ports.includes(event.port)) this.ports.push(event.port);
      if (event.type === (isHosted ? 'ready' : 'listening')) this.#isReady = true;
      if (event.type === 'compiled') this.#blame.addCompiled(event.region);
      if (event.type === 'connecting') this.contacts.add(event.to);
      if (event.type === 'out-of-memory') this.#ending = `used more than ${MEMORY_LIMIT_MB} MB`;
    }
  }
}
