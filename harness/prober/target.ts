/** The running target: started when it is needed, and again after an input that it did not come back from. */
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MEMORY_LIMIT_MB, type Move } from '../agent/protocol.js';
import type { Case, Launch, Plan } from '../plan.js';
import { Blame } from './blame.js';
import { EventLog } from './event-log.js';
import { NO_ANSWER } from './http.js';
import { endProcess, startProcess } from './launch.js';
import type { Payload } from './payload.js';
import { Session } from './session.js';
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
  /** What became of a target that did not answer. One that is `lost` has to be started again. */
  setback?: 'lost' | 'silent';
  /** Such as "answered 404" or "threw TypeError: …". */
  answer: string;
}

export type Send = (target: Target, signal: AbortSignal) => Promise<string>;

export class StartFailure extends Error {
  constructor(
    message: string,
    readonly stderr: string,
    /** Where it had tried to connect to. */
    readonly contacts: string[],
  ) {
    super(message);
  }
}

export const LONGEST_WAIT_MS = 1000;
const LONGEST_STALL_MS = 1500;
const POLL_MS = 10;
const RESTING_MS = 3;
const STDERR_KEPT = 8192;
/** By the clock, so they allow for a busy machine; but `circlingMs` is CPU time. */
const PATIENCE = { idleMs: 2000, idleAgainMs: 100, frozenMs: 2500, heldMs: 30_000 };
const START_PATIENCE = { idleMs: 5000, frozenMs: 10_000, circlingMs: 6000, allMs: 60_000 };

export class Target {
  ports: number[] = [];
  session = new Session();
  /** Where it has tried to connect to. */
  readonly contacts = new Set<string>();
  /** Whether a script has been loaded whose source map leads to the finding. */
  hasSourceMap = false;
  readonly #blame: Blame;
  #running?: { child: ChildProcess; log: EventLog };
  #isReady = false;
  #ending?: string;
  #stderr = '';
  #calls = 0;
  /** Whether it left the last input unanswered, and never got to the finding's line with it. */
  #isSilent = false;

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
    const { idleMs, frozenMs, circlingMs, allMs } = START_PATIENCE;
    const failure = (message: string): StartFailure => new StartFailure(message, this.#stderr, [...this.contacts]);
    for (const deadline = Date.now() + allMs; !this.#isReady; this.#read(timeline)) {
      if (this.#ending) throw failure(`${this.#ending} before it was ready`);
      const hangs = timeline.circlingMs > circlingMs || timeline.frozenMs > frozenMs;
      if (!isConfigured && hangs) throw failure('hung before it was ready (confirm.start is waited for longer)');
      if ((!isConfigured && timeline.idleMs > idleMs) || Date.now() > deadline) throw failure('did not become ready');
      await sleep(POLL_MS);
    }
    const [port] = this.ports;
    this.session = new Session();
    const refusal = port && (await this.session.logIn(this.plan.login, port, AbortSignal.timeout(allMs)));
    this.#read(timeline);
    if (refusal) throw new StartFailure(refusal, '', [...this.contacts]);
  }

  stop(): void {
    if (!this.#running) return;
    endProcess(this.#running.child);
    this.#running.log.close();
    this.#running = undefined;
  }

  /** Sends one input, and watches until the target is at rest or has shown enough. */
  async observe(send: Send, { waits }: Pick<Payload, 'waits'>): Promise<Observation> {
    this.#read(new Timeline(this.#blame));
    await this.start();
    const timeline = new Timeline(this.#blame);
    const sending = new AbortController();
    let answer: string | undefined;
    const answered = send(this, sending.signal).then((text) => (answer = text));
    const deadline = Date.now() + PATIENCE.heldMs;
    let cutOff = false;
    // A connection that breaks is no answer: the target may be about to end.
    const isAnswered = (): boolean => timeline.threw !== undefined || answer?.startsWith(NO_ANSWER) === false;
    for (let isOver = false; !isOver && !cutOff;) {
      const [wasAnswered, before] = [isAnswered(), timeline.cpuMs];
      const pause = sleep(wasAnswered && this.launch.kind === 'library' ? 1 : POLL_MS);
      await (wasAnswered || answer ? pause : Promise.race([answered, pause]));
      this.#read(timeline);
      const expectsNone = answer !== undefined || (this.#isSilent && timeline.runs === 0);
      // Work may go on after the answer.
      const isAtRest = wasAnswered
        ? timeline.cpuMs - before < RESTING_MS
        : timeline.idleMs > (expectsNone ? PATIENCE.idleAgainMs : PATIENCE.idleMs);
      isOver = this.#ending !== undefined || (isAtRest && !timeline.isHeld);
      cutOff = timeline.cpuMs > 2 * LONGEST_STALL_MS || timeline.worstMs > LONGEST_STALL_MS || Date.now() > deadline;
      cutOff ||= timeline.frozenMs > PATIENCE.frozenMs || (waits !== undefined && timeline.waitedMs > LONGEST_WAIT_MS);
    }
    const { runs, ownMs, worstMs, waitedMs, threw } = timeline;
    const outcome = this.#ending ?? (threw ? `threw ${threw}` : (answer ?? (cutOff ? 'hung' : NO_ANSWER)));
    const setback = cutOff || this.#ending ? 'lost' : isAnswered() ? undefined : 'silent';
    this.#isSilent = setback === 'silent' && runs === 0;
    sending.abort();
    if (cutOff) this.stop();
    return { runs, ownMs, worstMs, waitedMs, cutOff, setback, answer: outcome };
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
      this.hasSourceMap ||= event.type === 'compiled';
      if (event.type === 'connecting') this.contacts.add(event.to);
      if (event.type === 'out-of-memory') this.#ending = `used more than ${MEMORY_LIMIT_MB} MB`;
    }
  }
}
