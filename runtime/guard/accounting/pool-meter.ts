// Node does not say when a pool task starts, only when it is queued and when its callback runs, and the time between
// is mostly other tasks' when it matters. But the pool takes tasks in order, so the oldest unfinished ones are those on
// its workers. This samples them.
import { apply, replace } from '../../patch.js';
import { now, setImmediate, setTimeout } from '../../time.js';
import { WORKERS } from '../../workers.js';
import type { Lifeline } from './lifeline.js';

const SAMPLE_MS = 10;
/** Tasks behind this many are not charged. */
const MOST_TASKS = 10_000;
const LONGEST_UNOWNED_MS = 3000;

const REQUESTS = new Set('FSREQCALLBACK FSREQPROMISE GETADDRINFOREQWRAP GETNAMEINFOREQWRAP'.split(' '));
/** Their synchronous forms make the same resource, with no `ondone`, and never call back. */
const CRYPTO_JOBS = new Set(
  'ARGON2 CHECKPRIME CIPHER DERIVEBITS HASH KEYEXPORT KEYGEN KEYPAIRGEN PBKDF2 RANDOMBYTES RANDOMPRIME SCRYPT SIGN'
    .split(' ')
    .map((name) => `${name}REQUEST`),
);

interface Task {
  resource: object;
  payer: Lifeline | undefined;
  queuedAt: number;
  isCryptoJob: boolean;
}

const zlibClasses = new WeakSet<object>();
let watching: PoolMeter | undefined;

export class PoolMeter {
  /** All the time that workers were seen to be in use. */
  usedMs = 0;
  payerNow: () => Lifeline | undefined = () => undefined;
  readonly #unfinished = new Map<object, Task>();
  /** The task whose callback is running. */
  #answering: Task | undefined;
  /** When the newest of the finished tasks was queued. */
  #servedUpTo = 0;
  #isSampling = false;

  watch(wanted: boolean): void {
    this.#unfinished.clear();
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- zlib is patched once, for whichever meter is on
    if (wanted) watching = this;
    else if (watching === this) watching = undefined;
  }

  /** For each new async resource. */
  notice(type: string, resource: object): void {
    if (REQUESTS.has(type) || CRYPTO_JOBS.has(type)) this.#queue(resource, CRYPTO_JOBS.has(type));
    else if (type === 'ZLIB') watchWrites(Object.getPrototypeOf(resource) as object);
  }

  /** zlib works in steps far shorter than a sample, so a write from the last one's callback carries on its time. */
  queueWrite(stream: object): void {
    const earlier = this.#answering?.resource === stream ? this.#answering.queuedAt : now();
    this.#queue(stream, false, Math.max(earlier, now() - SAMPLE_MS));
  }

  #queue(resource: object, isCryptoJob: boolean, queuedAt = now()): void {
    if (this.#unfinished.size >= MOST_TASKS) return;
    this.#unfinished.set(resource, { resource, payer: this.payerNow(), queuedAt, isCryptoJob });
    if (!this.#isSampling) this.#sampleSoon(now());
  }

  /** For each resource that calls back. */
  finish(resource: object): void {
    this.#answering = this.#unfinished.size > 0 ? this.#unfinished.get(resource) : undefined;
    if (!this.#answering) return;
    this.#unfinished.delete(resource);
    this.#servedUpTo = Math.max(this.#servedUpTo, this.#answering.queuedAt);
  }

  #sampleSoon(previous: number): void {
    this.#isSampling = true;
    // A task may have ended while the loop was held. By the immediate, all that had ended by the timer have said so.
    setTimeout(() => {
      const time = now();
      // Left referenced: Node would not wake for it otherwise.
      setImmediate(() => this.#sample(previous, time));
    }, SAMPLE_MS).unref();
  }

  #sample(previous: number, time: number): void {
    let free = WORKERS;
    for (const task of this.#unfinished.values()) {
      const isAbandoned = task.payer ? task.payer.isOver(time) : time - task.queuedAt > LONGEST_UNOWNED_MS;
      if (isGhost(task, isAbandoned, this.#servedUpTo)) {
        this.#unfinished.delete(task.resource);
      } else if (free-- > 0 && !isAbandoned) {
        const ms = Math.max(time - Math.max(previous, task.queuedAt), 0);
        this.usedMs += ms;
        task.payer?.chargePool(ms);
      }
    }
    this.#isSampling = false;
    if (this.#unfinished.size > 0) this.#sampleSoon(time);
  }
}

/**
 * From Node 22, a call that throws for its arguments has already made its resource, which never calls back. Until a
 * later task has overtaken it, it may as well be stuck on a worker, with the rest waiting behind it.
 */
function isGhost({ resource, queuedAt, isCryptoJob }: Task, isAbandoned: boolean, servedUpTo: number): boolean {
  return isCryptoJob ? !Reflect.get(resource, 'ondone') : isAbandoned && queuedAt < servedUpTo;
}

/** A zlib stream is one resource, which queues a task at each write. */
function watchWrites(prototype: object): void {
  if (zlibClasses.has(prototype)) return;
  zlibClasses.add(prototype);
  replace(prototype, 'write', (write) => {
    return function (this: object, ...args) {
      watching?.queueWrite(this);
      return apply(write, this, args);
    };
  });
}
