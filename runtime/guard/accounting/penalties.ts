import { BoundedMap } from '../../bounded-map.js';
import type { AccountingSettings } from './options.js';

type Terms = Pick<AccountingSettings, 'refuseMs' | 'maxRefuseMs' | 'maxClients'>;

/** Who is refused, until when, and how often they have been. */
export class Penalties {
  readonly #records: BoundedMap<string, { strike: number; until: number }>;

  constructor(private readonly terms: Terms) {
    this.#records = new BoundedMap(terms.maxClients);
  }

  remainingMs(client: string, time: number): number {
    if (this.#records.size === 0) return 0;
    return Math.max((this.#records.get(client)?.until ?? 0) - time, 0);
  }

  strikes(client: string, time: number): number {
    if (this.#records.size === 0) return 0;
    const record = this.#records.get(client);
    return record && time < record.until + this.terms.maxRefuseMs ? record.strike : 0;
  }

  impose(client: string, time: number): { strike: number; forMs: number } {
    const strike = this.strikes(client, time) + 1;
    const forMs = Math.min(this.terms.refuseMs * 2 ** (strike - 1), this.terms.maxRefuseMs);
    // Set anew, so that it is the last to be forgotten.
    this.#records.delete(client);
    this.#records.set(client, { strike, until: time + forMs });
    return { strike, forMs };
  }
}
