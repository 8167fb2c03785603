// Tells users from health checks, which would make any proxy beside them look costly. A check asks for one thing, at
// a pace of its own. A user who is being starved asks again as soon as it is answered, and users ask for many things.
import { pathOf } from '../../routes.js';

/** A client that returns sooner than this was waiting for its answer. */
const SHORTEST_REST_MS = 400;
/** Probes for liveness and readiness may come together from one address. */
const RETURNS_IN_A_ROW = 3;
/** One load balancer has a few checkers, and a global one some tens. */
const CHECKERS_A_PATH = 10;

export class Habit {
  isEager = false;
  url = '';
  #lastServed = -Infinity;
  #quickReturns = 0;

  /** `arrived` is when the request was read, less the time for which the loop could not have read it. */
  note(url: string, arrived: number, served: number): void {
    this.#quickReturns = arrived - this.#lastServed < SHORTEST_REST_MS ? this.#quickReturns + 1 : 0;
    this.isEager ||= this.#quickReturns >= RETURNS_IN_A_ROW;
    this.#lastServed = served;
    this.url = url;
  }
}

/** How many requests of real users these clients' requests amount to. */
export function realRequests(clients: [habit: Habit, requests: number][]): number {
  const eager = clients.reduce((sum, [{ isEager }, requests]) => sum + (isEager ? requests : 0), 0);
  const paced = clients.filter(([{ isEager }]) => !isEager);
  const paths = new Set(paced.map(([{ url }]) => pathOf(url)));
  return eager + Math.max(paths.size, paced.length / CHECKERS_A_PATH);
}
