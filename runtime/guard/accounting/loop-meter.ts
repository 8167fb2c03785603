import { createHook, executionAsyncResource } from 'node:async_hooks';
import type { IncomingMessage } from 'node:http';
import { apply } from '../../patch.js';
import { now } from '../../time.js';
import type { Lifeline } from './lifeline.js';
import type { PoolMeter } from './pool-meter.js';

const OWNER = Symbol('ehp-scan.owner');
const BORROWER = Symbol('ehp-scan.borrower');

interface Resource {
  [OWNER]?: Lifeline;
  [BORROWER]?: Lifeline;
}

/** What a request may open and then leave to others, as a database pool does. It pays only until it is answered. */
const SHARED = new Set(
  'TCPWRAP TLSWRAP PIPEWRAP UDPWRAP JSSTREAM HTTP2SESSION HTTPINCOMINGMESSAGE MESSAGEPORT WORKER'.split(' '),
);

const FADING = 0.95;

/** Charges the event loop's time to the lifeline whose code is running. */
export class LoopMeter {
  /** All the time charged through `run`, which needs no following. */
  directMs = 0;
  /** The longest callback of about the last ten, during which no request could be read. */
  longestLatelyMs = 0;
  #isFollowing = false;
  #payer: Lifeline | undefined;
  #since = 0;
  #depth = 0;
  readonly #interrupted: (Lifeline | undefined)[] = [];

  // Not an AsyncLocalStorage: that says whose callback is running, but not when one starts or ends.
  readonly #hook = createHook({
    init: (_id, type, _trigger, resource: Resource) => {
      if (type === 'PROMISE' || type === 'TickObject') {
        if (this.#payer) resource[OWNER] = this.#payer;
        return;
      }
      // Also when there is no payer: Node gives some resources a second life.
      resource[SHARED.has(type) ? BORROWER : OWNER] = this.#payer;
      this.pool.notice(type, resource);
    },
    before: () => {
      const resource: Resource = executionAsyncResource();
      this.pool.finish(resource);
      this.#interrupted.push(this.#payer);
      const { [OWNER]: owner, [BORROWER]: borrower } = resource;
      const payer = owner ?? (borrower?.isAnswered === false ? borrower : undefined);
      this.#switchTo(payer);
      if (payer?.isOver(this.#since)) this.#payer = undefined;
    },
    after: () => this.#switchTo(this.#interrupted.pop()),
  });

  constructor(private readonly pool: PoolMeter) {
    pool.payerNow = () => this.#payer;
  }

  get isFollowing(): boolean {
    return this.#isFollowing;
  }

  /** Whether a lifeline pays for the callbacks and tasks that it sets off. Not to be changed from within one. */
  follow(wanted: boolean): void {
    if (wanted === this.#isFollowing) return;
    this.#isFollowing = wanted;
    this.#switchTo(undefined);
    this.#interrupted.length = 0;
    this.pool.watch(wanted);
    if (wanted) this.#hook.enable();
    else this.#hook.disable();
  }

  run<T>(lifeline: Lifeline, work: () => T): T {
    const outer = this.#payer;
    const start = this.#charge(lifeline);
    this.#depth++;
    try {
      return work();
    } finally {
      const end = this.#charge(outer);
      if (--this.#depth === 0) this.directMs += end - start;
    }
  }

  /** A body's events come from the connection, and with a body parser they run the whole route. */
  runEventsOf(request: IncomingMessage, lifeline: Lifeline): void {
    const { emit } = request;
    const value = (...args: unknown[]): boolean => this.run(lifeline, () => apply(emit, request, args));
    Object.defineProperty(request, 'emit', { configurable: true, writable: true, value });
  }

  #switchTo(payer: Lifeline | undefined): void {
    if (payer !== this.#payer) this.#charge(payer);
  }

  #charge(nextPayer: Lifeline | undefined): number {
    const time = now();
    if (this.#payer) {
      this.#payer.chargeLoop(time - this.#since);
      this.longestLatelyMs = Math.max(this.longestLatelyMs * FADING, time - this.#since);
    }
    this.#payer = nextPayer;
    return (this.#since = time);
  }
}
