import type { Cost } from '../events.js';
import { Habit } from './habits.js';

/** The window moves on in this many steps. */
export const SLICES = 6;

export class Tally {
  requests = 0;
  loopMs = 0;
  poolMs = 0;
  /** The longest single callback. */
  longestMs = 0;

  get ms(): number {
    return this.loopMs + this.poolMs;
  }

  addLoop(ms: number): void {
    this.loopMs += ms;
    if (ms > this.longestMs) this.longestMs = ms;
  }

  add(other: Tally): this {
    this.requests += other.requests;
    this.loopMs += other.loopMs;
    this.poolMs += other.poolMs;
    this.longestMs = Math.max(this.longestMs, other.longestMs);
    return this;
  }
}

export class Account {
  /** The slice that is being written. */
  current = new Tally();
  isExempt = false;
  isForwarder = false;
  readonly habit = new Habit();
  /** False once the ledger has dropped it. */
  isOpen = true;
  readonly #earlier: Tally[] = [];

  constructor(readonly name: string) {}

  total(): Tally {
    return this.#earlier.reduce((sum, slice) => sum.add(slice), new Tally().add(this.current));
  }

  /** Returns whether anything is left in the window. */
  moveOn(): boolean {
    if (this.#earlier.push(this.current) >= SLICES) this.#earlier.shift();
    this.current = new Tally();
    return this.#earlier.some(({ requests, ms }) => requests > 0 || ms > 0);
  }
}

export interface Standing {
  account: Account;
  total: Tally;
}

/** Costs by name over a moving window, in bounded memory. */
export class Ledger {
  readonly #accounts = new Map<string, Account>();

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.#accounts.size;
  }

  account(name: string): Account {
    const known = this.#accounts.get(name);
    if (known) return known;
    // Cheapest first, not oldest, so that a heavy client cannot clear its record with a crowd of new names.
    if (this.size >= this.capacity) {
      for (const { account } of this.#ranking().slice(this.capacity >> 1)) this.close(account);
    }
    // A copy, since a piece of a string keeps the whole header or URL alive.
    const account = new Account(Buffer.from(name, 'utf16le').toString('utf16le'));
    this.#accounts.set(account.name, account);
    return account;
  }

  /** For a lifeline that has outlasted its account. */
  reopened(account: Account): Account {
    if (account.isOpen) return account;
    const successor = this.account(account.name);
    successor.isExempt = account.isExempt;
    successor.isForwarder = account.isForwarder;
    return successor;
  }

  close(account: Account): void {
    account.isOpen = false;
    this.#accounts.delete(account.name);
  }

  moveOn(): void {
    for (const account of this.#accounts.values()) if (!account.moveOn()) this.close(account);
  }

  standings(): Standing[] {
    return Array.from(this.#accounts.values(), (account) => ({ account, total: account.total() }));
  }

  heaviest(count: number): Cost[] {
    return this.#ranking().slice(0, count).map(costOf);
  }

  #ranking(): Standing[] {
    return this.standings().sort((a, b) => b.total.ms - a.total.ms);
  }
}

export function costOf({ account, total }: Standing): Cost {
  const rounded = (ms: number): number => Math.round(ms * 10) / 10;
  return { name: account.name, requests: total.requests, loopMs: rounded(total.loopMs), poolMs: rounded(total.poolMs) };
}
