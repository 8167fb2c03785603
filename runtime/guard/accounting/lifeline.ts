import type { ServerResponse } from 'node:http';
import type { Account, Ledger } from './ledger.js';

export interface Books {
  clients: Ledger;
  routes: Ledger;
}

/** Work that goes on for longer after the answer is taken for a background job that the request happened to start. */
const AFTERLIFE_MS = 3000;

/** One request, as the payer for the callbacks and pool tasks that serve it. */
export class Lifeline {
  loopMs = 0;
  #route: Account | undefined;
  #endsAt = Infinity;

  constructor(
    private readonly books: Books,
    private client: Account,
    /** Let go once it is sent, because a pooled socket or an interval may keep the lifeline for good. */
    private response: ServerResponse | undefined,
  ) {
    client.current.requests++;
  }

  /** Books it under a route too, with what it has cost so far. As a sample, it stands for `weight` requests. */
  bookRoute(name: string, weight: number): void {
    this.#route = this.books.routes.account(name);
    this.#route.current.requests += weight;
    this.#route.current.loopMs += weight * this.loopMs;
  }

  get isAnswered(): boolean {
    if (this.response && (this.response.writableEnded || this.response.destroyed)) this.response = undefined;
    return !this.response;
  }

  /** The afterlife runs from when the answer is first noticed, so that no request needs a listener for it. */
  isOver(time: number): boolean {
    if (this.#endsAt === Infinity && this.isAnswered) this.#endsAt = time + AFTERLIFE_MS;
    return time > this.#endsAt;
  }

  chargeLoop(ms: number): void {
    this.#reopen();
    this.client.current.addLoop(ms);
    this.#route?.current.addLoop(ms);
    this.loopMs += ms;
  }

  chargePool(ms: number): void {
    this.#reopen();
    this.client.current.poolMs += ms;
    if (this.#route) this.#route.current.poolMs += ms;
  }

  #reopen(): void {
    this.client = this.books.clients.reopened(this.client);
    this.#route &&= this.books.routes.reopened(this.#route);
  }
}
