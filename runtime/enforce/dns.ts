// Nothing can take a thread back from getaddrinfo, so lookups get one worker of the pool at most. The rest run in a child
// process that can be replaced.
import { AsyncResource } from 'node:async_hooks';
import { fork } from 'node:child_process';
import dns from 'node:dns';
import { isIP } from 'node:net';
import { apply, wrap, type Method } from '../patch.js';
import { setTimeout } from '../time.js';
import { taskBeingQueued } from '../watch/pool-calls.js';
import type { Task } from '../watch/pool.js';
import { WORKERS } from '../workers.js';
import type { Answer, Question } from './dns-child.js';

const IDLE_MS = 30_000;
const THREADS = '128';
const { lookup } = dns;

let hasSpareWorker = WORKERS > 1;

interface Pending {
  task: Task;
  /** With no answer, the child has died or could not start. */
  settle(answer?: Answer): void;
}

class Resolver {
  static #current: Resolver | undefined;
  readonly #pending = new Map<number, Pending>();
  readonly #idleTimer = setTimeout(() => this.#retire(), IDLE_MS).unref();
  readonly #child = fork(new URL('./dns-child.js', import.meta.url), {
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    env: { ...process.env, NODE_OPTIONS: '', UV_THREADPOOL_SIZE: THREADS },
  });
  #isReady = false;
  #questions = 0;

  static get current(): Resolver {
    return (this.#current ??= new Resolver());
  }

  constructor() {
    const giveUp = (): void => {
      this.#retire();
      for (const id of [...this.#pending.keys()]) this.#settle(id);
    };
    this.#child.on('error', giveUp).on('exit', giveUp).unref();
    this.#child.on('message', (message: Answer | 'ready') => {
      if (message !== 'ready') return this.#settle(message.id, message);
      this.#isReady = true;
      for (const { task } of this.#pending.values()) task.place = 'elsewhere';
    });
  }

  ask(question: Omit<Question, 'id' | 'order'>, pending: Pending): void {
    const id = ++this.#questions;
    this.#pending.set(id, pending);
    pending.task.place = this.#isReady ? 'elsewhere' : 'waiting';
    pending.task.abandon = () => {
      this.#retire();
      this.#settle(id, { id, error: { message: 'abandoned' } });
    };
    this.#idleTimer.refresh();
    this.#child.channel?.ref();
    this.#child.send?.({ ...question, id, order: dns.getDefaultResultOrder() } satisfies Question);
  }

  #settle(id: number, answer?: Answer): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    this.#restIfIdle();
    if (pending && !answer) pending.task.place = 'pool';
    pending?.settle(answer);
  }

  /** New lookups go to a new child. This one ends when the lookups that it has are done. */
  #retire(): void {
    if (Resolver.#current === this) Resolver.#current = undefined;
    this.#restIfIdle();
  }

  #restIfIdle(): void {
    if (this.#pending.size > 0) return;
    this.#child.channel?.unref();
    if (Resolver.#current !== this) this.#child.kill('SIGKILL');
  }
}

export function guardDns(): void {
  for (const method of ['lookup', 'lookupService'] as const) {
    wrap(dns, method, (original, receiver, args) => {
      const task = taskBeingQueued();
      const last = args.findLastIndex((arg) => typeof arg === 'function');
      const question = { method, promised: false, args: args.slice(0, last) };
      if (!task || !needsResolver(method, question.args) || borrowsWorker(task)) return apply(original, receiver, args);
      const callback = args[last] as Method;
      const settle = (answer?: Answer): void => {
        if (!answer) apply(original, receiver, args);
        else if (answer.error) callback(errorFrom(answer.error));
        else callback(null, ...(answer.results ?? []));
      };
      Resolver.current.ask(question, { task, settle: AsyncResource.bind(settle) });
      return {};
    });

    wrap(dns.promises, method, (original, receiver, args) => {
      const task = taskBeingQueued();
      if (!task || !needsResolver(method, args) || borrowsWorker(task)) return apply(original, receiver, args);
      return new Promise<Answer | undefined>((settle) =>
        Resolver.current.ask({ method, promised: true, args }, { task, settle }),
      ).then((answer) => {
        if (answer?.error) throw errorFrom(answer.error);
        return answer ? answer.results?.[0] : apply(original, receiver, args);
      });
    });
  }
}

/** Starting the child takes a hundred times as long as a lookup, and most programs make only one at a time. */
function borrowsWorker(task: Task): boolean {
  if (!hasSpareWorker) return false;
  hasSpareWorker = false;
  task.cleanUp = () => (hasSpareWorker = true);
  return true;
}

/** False for what Node answers or rejects without asking the system. */
function needsResolver(method: Question['method'], [name, second]: unknown[]): boolean {
  if (typeof name !== 'string' || name === '' || name.includes('\0')) return false;
  if (method === 'lookupService') return isIP(name) !== 0 && Number(second) >= 0 && Number(second) < 2 ** 16;
  try {
    // Checks the options, and looks nothing up.
    lookup('127.0.0.1', (second ?? {}) as dns.LookupOptions, () => {});
    return isIP(name) === 0;
  } catch {
    return false;
  }
}

function errorFrom({ message, ...fields }: { message: string }): Error {
  return Object.assign(new Error(message), fields);
}
