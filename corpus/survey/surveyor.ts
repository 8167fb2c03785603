import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../analyzer/errors.js';
import { Download, idOf, isRegistrySpec, type NpmSettings, type Release } from '../packages/registry.js';
import { mayBeOutage, PackageFailure } from './failure.js';
import { PoliteRegistry, type Manners } from './polite-registry.js';
import type { Limits } from './protocol.js';
import type { Outcome } from './result.js';
import { Scanner } from './scanner.js';

const NOT_A_SPEC = 'this names no package in a registry: write NAME, or NAME@ and a version, a range or a tag';
/** After this many packages in a row, the fault is not theirs. */
const FAILURES_OF_AN_OUTAGE = 20;

export interface Equipment extends Omit<Manners, 'signal'> {
  settings: NpmSettings;
  /** The module that the children run. */
  child: string;
  /** The version of ehp-scan. */
  scanner: string;
  cache: boolean;
  /** Whether a release needs no scan, since there is one already. */
  isScanned?: (release: Release) => boolean;
}

/** Takes specs to their outcomes, as many at once as it is asked to. */
export class Surveyor {
  readonly #equipment: Equipment;
  readonly #closing = new AbortController();
  readonly #registry: PoliteRegistry;
  readonly #idle: Scanner[] = [];
  readonly #running = new Set<Promise<Outcome>>();
  /** By `name@version`, so that two specs of one release share a scan. */
  readonly #scanning = new Map<string, Promise<Outcome['scan']>>();
  #failedInARow: Outcome[] = [];

  constructor(equipment: Equipment) {
    this.#equipment = equipment;
    setMaxListeners(0, this.#closing.signal);
    this.#registry = new PoliteRegistry({ ...equipment, signal: this.#closing.signal });
  }

  /** A package's failure is an outcome. This rejects only if the work cannot go on, or has been closed. */
  async survey(spec: string, limits: Limits): Promise<Outcome> {
    this.#closing.signal.throwIfAborted();
    if (this.#failedInARow.length >= FAILURES_OF_AN_OUTAGE) {
      throw new InputError(
        `stopped after ${this.#failedInARow.length} failures in a row. Run it again to go on, with --retry-failed ` +
          `once the cause is mended. The last was: ${this.#failedInARow.at(-1)?.failure?.cause}`,
      );
    }
    const running = this.#withScanner(spec, limits);
    this.#running.add(running);
    return running.finally(() => this.#running.delete(running));
  }

  /** Drops the work in hand, and leaves no process or file behind. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#running);
    await Promise.all(this.#idle.splice(0).map((scanner) => scanner.close()));
  }

  async #withScanner(spec: string, limits: Limits): Promise<Outcome> {
    const outcome: Outcome = { spec, worker: `${hostname()}:${process.pid}`, scanner: this.#equipment.scanner };
    const scanner = this.#idle.pop() ?? new Scanner(this.#equipment.child);
    try {
      await this.#fillIn(outcome, scanner, limits);
    } catch (error) {
      if (!(error instanceof PackageFailure)) throw error;
      outcome.failure = { kind: error.kind, cause: error.message };
    } finally {
      this.#idle.push(scanner);
    }
    this.#failedInARow = mayBeOutage(outcome) ? [...this.#failedInARow, outcome] : [];
    return outcome;
  }

  /** Step by step, so that a failure keeps what was learnt before it. */
  async #fillIn(outcome: Outcome, scanner: Scanner, limits: Limits): Promise<void> {
    if (!isRegistrySpec(outcome.spec)) throw new PackageFailure('bad-spec', NOT_A_SPEC);
    const { settings, cache, isScanned } = this.#equipment;
    const desk = scanner.clearDesk();
    // The retries are the polite registry's: npm's own do not heed Retry-After.
    const download = new Download(outcome.spec, { ...settings, retry: { retries: 0 } }, desk);
    const fetch = <Result>(request: (signal: AbortSignal) => Promise<Result>): Promise<Result> =>
      timed(outcome, 'fetchMs', this.#registry.ask(request, limits.timeoutMs));

    await this.#registry.turn();
    const release = await fetch((signal) => download.release(signal));
    Object.assign(outcome, release);
    if (isScanned?.(release)) return;
    const id = idOf(release);
    outcome.scan = await this.#shared(id, async () => {
      const tarball = await fetch((signal) => download.tarball(release, signal));
      const task = { id, tarball, folder: join(desk, 'package'), cache };
      return timed(outcome, 'scanMs', scanner.scan(task, limits, this.#closing.signal));
    });
  }

  #shared(id: string, start: () => Promise<Outcome['scan']>): Promise<Outcome['scan']> {
    const scanning = this.#scanning.get(id) ?? start().finally(() => this.#scanning.delete(id));
    this.#scanning.set(id, scanning);
    return scanning;
  }
}

function timed<Result>(outcome: Outcome, field: 'fetchMs' | 'scanMs', work: Promise<Result>): Promise<Result> {
  const started = performance.now();
  return work.finally(() => (outcome[field] = (outcome[field] ?? 0) + Math.round(performance.now() - started)));
}
