import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../analyzer/errors.js';
import { duration } from '../../analyzer/units.js';
import { askedWait } from '../../classifier/sync/service.js';
import type { RegistryError } from '../packages/registry.js';
import { isMachineFault, PackageFailure } from './failure.js';
import type { FailureKind } from './result.js';

const ATTEMPTS = 4;
const FIRST_WAIT_MS = { down: 500, busy: 5000 };
const LONGEST_WAIT_MS = 600_000;

export interface Wait {
  ms: number;
  reason: string;
}

export interface Manners {
  /** Packages begun in a second. */
  rate: number;
  signal: AbortSignal;
  onWait?: ((wait: Wait) => void) | undefined;
}

/** Spaces out one process's requests, and holds them all back when the registry asks for that. */
export class PoliteRegistry {
  readonly #manners: Manners;
  #nextTurnAt = 0;
  #heldUntil = 0;

  constructor(manners: Manners) {
    this.#manners = manners;
  }

  /** Waits until another package may begin. */
  async turn(): Promise<void> {
    const at = Math.max(performance.now(), this.#nextTurnAt, this.#heldUntil);
    this.#nextTurnAt = at + 1000 / this.#manners.rate;
    while (at > performance.now()) await this.#sleep(at - performance.now());
  }

  /** Makes a request, again if its failure may pass. Rejects with a `PackageFailure`, or with the signal's reason. */
  async ask<Result>(request: (signal: AbortSignal) => Promise<Result>, timeoutMs: number): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      while (this.#heldUntil > performance.now()) await this.#sleep(this.#heldUntil - performance.now());
      try {
        return await this.#within(timeoutMs, request);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const reply = error.cause as RegistryError | undefined;
        const kind = kindOf(reply);
        if (reply && kind === 'registry' && attempt < ATTEMPTS) await this.#backOff(reply, attempt, error.message);
        else throw new PackageFailure(kind, error.message);
      }
    }
  }

  async #backOff({ statusCode, headers = {} }: RegistryError, attempt: number, reason: string): Promise<void> {
    const asked = askedWait({ headers: { get: (name) => headers[name]?.[0] ?? null } });
    const isBusy = statusCode === 429 || asked !== undefined;
    const ms = Math.min(LONGEST_WAIT_MS, asked ?? FIRST_WAIT_MS[isBusy ? 'busy' : 'down'] * 2 ** (attempt - 1));
    if (!isBusy) return this.#sleep(ms);
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + ms);
    this.#manners.onWait?.({ ms, reason });
  }

  /** By hand, because Node 20 can collect the timer of a signal that is joined to another. */
  async #within<Result>(ms: number, request: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { signal } = this.#manners;
    signal.throwIfAborted();
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, ms);
    signal.addEventListener('abort', abort);
    try {
      return await request(attempt.signal);
    } catch (error) {
      signal.throwIfAborted();
      throw attempt.signal.aborted ? new PackageFailure('timeout', `the download took over ${duration(ms)}`) : error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  #sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#manners.signal });
  }
}

/** With no error of pacote's behind it, the fault is a tarball past the size limit. */
function kindOf(reply: RegistryError | undefined): FailureKind {
  if (!reply || reply.code === 'EINTEGRITY') return 'tarball';
  if (isMachineFault(reply)) return 'crash';
  const { code, statusCode = 500 } = reply;
  if (statusCode === 404 || statusCode === 410 || code === 'ETARGET' || code === 'ENOVERSIONS') return 'not-found';
  return statusCode >= 500 || statusCode === 408 || statusCode === 429 ? 'registry' : 'refused';
}
