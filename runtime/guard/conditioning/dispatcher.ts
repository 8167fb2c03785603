// Node serves requests in the order in which it reads them, so a subnet's share is that of its connections. To choose
// another order they must first be read: once a turn of the loop has grown long, requests are queued as they are
// parsed, and served for a slice of each turn.
import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { now, setImmediate } from '../../time.js';
import { turnAway } from '../turn-away.js';
import { delayDeparture } from './departure.js';
import { FairQueue } from './fair-queue.js';

/** In a shorter turn everyone is served soon enough in any order. */
const LONG_TURN_MS = 25;
const SLICE_MS = 10;
const MOST_A_TURN = 256;
const RETRY_AFTER_MS = 1000;

/** Keeps the async context that the request arrived in, where tracers hold their spans. */
class Waiting extends AsyncResource {
  /** Ends the wait, and says whether the client has gone meanwhile. */
  readonly leave: () => boolean;

  constructor(
    request: IncomingMessage,
    readonly response: ServerResponse,
    readonly proceed: () => void,
  ) {
    super('EhpScanWaitingRequest');
    // An HTTP/2 request has only a stand-in for a socket.
    this.leave = request.httpVersionMajor === 1 ? delayDeparture(request.socket) : () => false;
  }
}

export class Dispatcher {
  shed = 0;
  abandoned = 0;
  readonly #queue: FairQueue<Waiting>;
  #markedAt = 0;
  #isSameTurn = false;
  /** The steps of this turn that are still to run. */
  #steps = 0;
  #sliceEnd: number | undefined;
  #stepStart = 0;

  constructor(
    maxWaiting: number,
    private readonly subnetOf: (request: IncomingMessage) => string,
  ) {
    this.#queue = new FairQueue(maxWaiting);
  }

  get waiting(): number {
    return this.#queue.size;
  }

  queue(request: IncomingMessage, response: ServerResponse, proceed: () => void): void {
    const loser = this.#queue.add(this.subnetOf(request), new Waiting(request, response, proceed));
    if (loser) {
      this.shed++;
      loser.leave();
      turnAway(loser.response, 503, RETRY_AFTER_MS);
    }
    if (this.#steps === 0) this.#stepStart = now();
    this.#planSteps();
  }

  /** Whether others wait, or this turn of the loop is long. An immediate marks its end; short turns are only sampled. */
  isBehind(time: number): boolean {
    if (this.#steps > 0) return true;
    const elapsedMs = time - this.#markedAt;
    if (this.#isSameTurn) return elapsedMs > LONG_TURN_MS;
    if (elapsedMs > SLICE_MS) {
      this.#markedAt = time;
      this.#isSameTurn = true;
      setImmediate(() => (this.#isSameTurn = false));
    }
    return false;
  }

  /** An immediate for each request, so that its promise callbacks run before the next is chosen, and one to end on. */
  #planSteps(): void {
    for (const wanted = Math.min(this.#queue.size, MOST_A_TURN) + 1; this.#steps < wanted; this.#steps++) {
      setImmediate(this.#step);
    }
  }

  readonly #step = (): void => {
    const time = now();
    const elapsedMs = time - this.#stepStart;
    // A long request counts as several, or one subnet's slow requests would alternate with another's quick ones.
    this.#queue.settle(Math.max(Math.floor(elapsedMs / SLICE_MS), 1));
    // As long as the rest of the turn took, so that other work on the loop cannot squeeze requests out.
    this.#sliceEnd ??= time + Math.max(SLICE_MS, elapsedMs);
    this.#stepStart = time;
    if (--this.#steps === 0) return this.#endTurn();
    const next = time < this.#sliceEnd ? this.#queue.take() : undefined;
    if (next?.leave()) this.abandoned++;
    next?.runInAsyncScope(next.proceed);
  };

  #endTurn(): void {
    this.#sliceEnd = undefined;
    if (this.#queue.size > 0) this.#planSteps();
  }
}
