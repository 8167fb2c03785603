import { peerOf } from '../addresses.js';
import { handleOf, type Connection, type Verdict } from './connection.js';

interface Candidate {
  connection: Connection;
  since: number;
}

/** Looking at every connection is paid for by this share of them being asked for. */
const SHARE_A_SURVEY = 1 / 32;
/** A connection that has been stalled for less may be an ordinary client's, with its request on the way. */
const FRESH_MS = 1000;

/** Connections that share a limit: the process's descriptors, or one server's `maxConnections`. */
export class Room {
  readonly #connections = new Set<Connection>();
  /** As of the last survey, oldest last. */
  #candidates: Record<Exclude<Verdict, 'kept'>, Candidate[]> = { stalled: [], unproven: [] };
  /** Newest last. Worked out at most once a survey. */
  #hoard: Connection[] | undefined;
  #askedSinceSurvey = Infinity;

  get size(): number {
    return this.#connections.size;
  }

  add(connection: Connection): void {
    this.#connections.add(connection);
  }

  delete(connection: Connection): void {
    this.#connections.delete(connection);
  }

  /** Progress shows only between two looks. */
  lookAtAll(time: number): void {
    this.#startAfresh();
    for (const connection of this.#connections) connection.look(time);
    this.#askedSinceSurvey = Infinity;
  }

  /** The connection that can best be spared, if any can. */
  leastUseful(time: number): Connection | undefined {
    if (++this.#askedSinceSurvey >= this.size * SHARE_A_SURVEY) this.#survey(time);
    for (;;) {
      const verdict = this.#verdictToClose(time);
      const { connection, since = 0 } = this.#candidates[verdict].pop() ?? {};
      if (!connection) return undefined;
      const isUnchanged = connection.look(time) !== 'kept' && connection.since - since < FRESH_MS / 10;
      if (isUnchanged && this.#connections.has(connection)) return connection;
    }
  }

  /** For when all are of use: the newest transfer or stream of another subnet, if that holds most of the places. */
  hoarded(newcomer: Connection, time: number, isProxy: (address: string) => boolean): Connection | undefined {
    // A proxy's connections are those of many clients.
    const isHeld = ({ phase, accepted }: Connection): boolean => phase !== 'server' && !isProxy(peerOf(accepted));
    const hoard = (this.#hoard ??= this.#largestSubnet().filter(isHeld));
    while (hoard.length > 1 && 2 * hoard.length > this.size && hoard[0]?.subnet !== newcomer.subnet) {
      const newest = hoard.pop();
      newest?.look(time);
      if (newest && isHeld(newest) && this.#connections.has(newest)) return newest;
    }
    return undefined;
  }

  #largestSubnet(): Connection[] {
    const subnets = new Map<string, Connection[]>();
    let largest: Connection[] = [];
    for (const connection of this.#connections) {
      const members = subnets.get(connection.subnet) ?? [];
      subnets.set(connection.subnet, members);
      if (members.push(connection) > largest.length) largest = members;
    }
    return largest;
  }

  #startAfresh(): void {
    this.#candidates = { stalled: [], unproven: [] };
    this.#hoard = undefined;
    // A socket that has been sent to another process loses its handle, and never says that it has closed.
    for (const connection of this.#connections) if (!handleOf(connection.accepted)) this.delete(connection);
  }

  /**
   * Stalled connections go first. But when a flood turns them over so fast that all are fresh, the larger group is the
   * flood: so slow heads do not cost a download that has just begun, nor slow bodies a head that is about to arrive.
   */
  #verdictToClose(time: number): 'stalled' | 'unproven' {
    const { stalled, unproven } = this.#candidates;
    const hasStale = time - (stalled.at(-1)?.since ?? time) >= FRESH_MS;
    return hasStale || stalled.length >= unproven.length ? 'stalled' : 'unproven';
  }

  #survey(time: number): void {
    this.#startAfresh();
    this.#askedSinceSurvey = 0;
    for (const connection of this.#connections) {
      const verdict = connection.look(time);
      if (verdict !== 'kept') this.#candidates[verdict].push({ connection, since: connection.since });
    }
    for (const list of Object.values(this.#candidates)) list.sort((a, b) => a.since - b.since).reverse();
  }
}
