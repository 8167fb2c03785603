import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { mayHaveBody } from '../../context.js';
import { learnRoutes, routeOf } from '../../routes.js';
import { clearInterval, now, setInterval } from '../../time.js';
import { FIGURES_PERIOD_MS, publish, type AccountingFigures } from '../events.js';
import type { AccountingGate } from '../gates.js';
import { turnAwayUpgrade } from '../turn-away.js';
import { FollowingPolicy } from './following.js';
import { activeMs, Gauge } from './gauge.js';
import { costOf, Ledger, SLICES, type Account } from './ledger.js';
import { Lifeline, type Books } from './lifeline.js';
import { LoopMeter } from './loop-meter.js';
import { clients, type Client } from './names.js';
import type { AccountingSettings } from './options.js';
import { findOutlier } from './outlier.js';
import { Penalties } from './penalties.js';
import { PoolMeter } from './pool-meter.js';
import { PoolProbe } from './pool-probe.js';
import { refuse } from './refusals.js';

const JUDGE_MS = 100;
const REVIEW_MS = 250;
const MOST_ROUTES = 1000;
const TABLE_ROWS = 10;
const ROUTES_NAMED = 3;
/** Naming a route would add a hundredth to a request this quick, so a full server samples them. A prime, against rhythms. */
const [TRIFLE_MS, TRIFLES_A_SAMPLE] = [1, 17];

/** Resource accounting: charges each request to its client, and refuses a client that starves the others. */
export class Accountant implements AccountingGate {
  readonly #books: Books;
  readonly #clientOf: (request: IncomingMessage) => Client;
  readonly #penalties: Penalties;
  readonly #gauge: Gauge;
  readonly #pool = new PoolMeter();
  readonly #loop = new LoopMeter(this.#pool);
  readonly #probe = new PoolProbe();
  readonly #policy = new FollowingPolicy();
  readonly #timers: NodeJS.Timeout[];
  #requests = 0;
  #refusedRequests = 0;
  #judgedAt = now();
  #reviewed = this.#totals();

  constructor(private readonly settings: AccountingSettings) {
    this.#books = { clients: new Ledger(settings.maxClients), routes: new Ledger(MOST_ROUTES) };
    this.#clientOf = clients(settings);
    this.#penalties = new Penalties(settings);
    this.#gauge = new Gauge(settings);
    this.#timers = [
      setInterval(() => this.#judge(now()), JUDGE_MS),
      setInterval(() => this.#reviewFollowing(), REVIEW_MS),
      // By a timer, so that the window stretches while the loop is held and still takes in several long stalls.
      setInterval(() => (this.#books.clients.moveOn(), this.#books.routes.moveOn()), settings.windowMs / SLICES),
      setInterval(() => publish(() => ({ type: 'accounting', ...this.figures() })), FIGURES_PERIOD_MS),
    ].map((timer) => timer.unref());
    this.#loop.follow(true);
    learnRoutes();
  }

  onRequest(request: IncomingMessage, response: ServerResponse, proceed: () => void, waitedMs: number): void {
    const [client, time] = [this.#clientOf(request), now()];
    const refusedForMs = this.#refusedForMs(client, time);
    if (refusedForMs > 0) return refuse(response, refusedForMs);
    const account = this.#accountOf(client);
    account.habit.note(request.url ?? '', time - waitedMs - this.#loop.longestLatelyMs, time);
    this.#serve(account, request, response, proceed);
  }

  onUpgrade(request: IncomingMessage, socket: Socket, proceed: () => void): void {
    const client = this.#clientOf(request);
    const refusedForMs = this.#refusedForMs(client, now());
    if (refusedForMs > 0) turnAwayUpgrade(socket, 429, refusedForMs);
    else this.#serve(this.#accountOf(client), request, undefined, proceed);
  }

  figures(): AccountingFigures {
    return {
      busy: this.#gauge.isBusy,
      loopUtilization: this.#gauge.loop,
      poolUtilization: this.#gauge.pool,
      following: this.#loop.isFollowing,
      refusedRequests: this.#refusedRequests,
      clients: this.#books.clients.heaviest(TABLE_ROWS),
      routes: this.#books.routes.heaviest(TABLE_ROWS),
    };
  }

  stop(): void {
    this.#timers.forEach(clearInterval);
    this.#loop.follow(false);
  }

  #refusedForMs({ name, isExempt }: Client, time: number): number {
    // One turn of the loop may hold many slow requests, and no timer runs until it ends.
    if (time - this.#judgedAt > 2 * JUDGE_MS) this.#judge(time);
    const ms = isExempt ? 0 : this.#penalties.remainingMs(name, time);
    if (ms > 0) this.#refusedRequests++;
    return ms;
  }

  #accountOf({ name, isExempt, isForwarder }: Client): Account {
    const account = this.#books.clients.account(name);
    account.isExempt = isExempt;
    account.isForwarder ||= isForwarder;
    return account;
  }

  #serve(account: Account, request: IncomingMessage, response: ServerResponse | undefined, proceed: () => void): void {
    this.#requests++;
    // A client that has been refused is followed from its first request, not from when the load gives it away.
    if (!this.#loop.isFollowing && this.#penalties.strikes(account.name, this.#judgedAt) > 0) {
      this.#policy.suspect();
      this.#loop.follow(true);
    }
    const lifeline = new Lifeline(this.#books, account, response);
    // As they arrived: routers rewrite them.
    const { method, url = '' } = request;
    const hasBody = mayHaveBody(request);
    try {
      this.#loop.run(lifeline, proceed);
    } finally {
      // Afterwards, so as to go round whatever the handler has put there. No event of a body comes sooner.
      if (hasBody) this.#loop.runEventsOf(request, lifeline);
      const isTrifle = !hasBody && !this.#loop.isFollowing && lifeline.loopMs < TRIFLE_MS;
      if (!isTrifle) lifeline.bookRoute(`${method} ${routeOf(request, url)}`, 1);
      else if (this.#requests % TRIFLES_A_SAMPLE === 0)
        lifeline.bookRoute(`${method} ${routeOf(request, url)}`, TRIFLES_A_SAMPLE);
    }
  }

  #judge(time: number): void {
    this.#judgedAt = time;
    this.#gauge.read({ time, activeMs: activeMs(), poolMs: this.#pool.usedMs });
    if (!this.#gauge.isBusy) return;
    const penalties = this.#penalties;
    const served = this.#books.clients.standings().filter(({ account }) => !penalties.remainingMs(account.name, time));
    const outlier = findOutlier(served, (name) => penalties.strikes(name, time) > 0, this.settings);
    if (!outlier) return;
    const client = outlier.account.name;
    const penalty = penalties.impose(client, time);
    // A client that returns before the window has moved on must not be refused again for the same work.
    if (penalty.forMs < this.settings.windowMs) this.#books.clients.close(outlier.account);
    const routes = this.#books.routes.heaviest(ROUTES_NAMED);
    publish(() => ({ type: 'refusal', client, ...penalty, cost: costOf(outlier), routes }));
  }

  #reviewFollowing(): void {
    const [earlier, latest] = [this.#reviewed, this.#totals()];
    this.#reviewed = latest;
    const [ms, active] = [latest.time - earlier.time, latest.activeMs - earlier.activeMs];
    const wanted = this.#policy.review({
      ms,
      requests: latest.requests - earlier.requests,
      activeMs: active,
      directMs: latest.directMs - earlier.directMs,
      isBusy: active > this.settings.busyAbove * ms,
      isPoolCrowded: this.#probe.isCrowded || this.#gauge.pool > this.settings.busyAbove,
    });
    this.#loop.follow(wanted);
    if (wanted) this.#probe.reset();
    else this.#probe.send();
  }

  #totals(): Record<'time' | 'requests' | 'activeMs' | 'directMs', number> {
    return { time: now(), requests: this.#requests, activeMs: activeMs(), directMs: this.#loop.directMs };
  }
}
