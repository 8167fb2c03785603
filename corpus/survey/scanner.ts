import { fork, type ChildProcess } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { duration, size } from '../../analyzer/units.js';
import { endProcess } from '../../harness/prober/launch.js';
import { PackageFailure } from './failure.js';
import { OUT_OF_MEMORY, type Answer, type Limits, type Orders, type Task } from './protocol.js';
import type { Failure, PackageScan } from './result.js';

/** V8 collects harder as its heap nears this share of the cap, which leaves room for the rest of the process. */
const HEAP_SHARE = 0.75;
/** A child that has grown past this share is replaced. */
const WORN_SHARE = 0.4;
const LAST_WORDS = 10_000;

/** A running child, with its cap on memory. */
class Child {
  readonly #process: ChildProcess;
  readonly #ended: Promise<Answer>;
  #deliver?: (answer: Answer) => void;

  constructor(
    module: string,
    readonly orders: Orders,
  ) {
    const heapMegabytes = Math.ceil((HEAP_SHARE * orders.memoryBytes) / 2 ** 20);
    // In a group of its own, so that Ctrl-C is not recorded as a package's crash.
    this.#process = fork(module, [JSON.stringify(orders)], {
      execArgv: [`--max-old-space-size=${heapMegabytes}`],
      stdio: ['pipe', 'ignore', 'pipe', 'ipc'],
      detached: process.platform !== 'win32',
    });
    let stderr = '';
    this.#process.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + String(chunk)).slice(-LAST_WORDS)));
    this.#process
      .on('message', (answer: Answer) => this.#deliver?.(answer))
      .on('error', (error) => (stderr += String(error)))
      .on('exit', () => endProcess(this.#process));
    this.#ended = new Promise((resolve) => {
      this.#process.on('close', (code, signal) => resolve({ failure: this.#causeOfEnd(signal ?? code, stderr) }));
    });
    void this.#ended.then((answer) => this.#deliver?.(answer));
  }

  /** Its answer, or why it ended without one. */
  answer(task: Task): Promise<Answer> {
    return new Promise((resolve) => {
      this.#deliver = resolve;
      // What cannot be reached has ended, perhaps while it was idle.
      this.#process.send(task, (error) => error && resolve(this.#ended));
    });
  }

  async end(): Promise<void> {
    if (this.#process.exitCode === null && this.#process.signalCode === null) endProcess(this.#process);
    await this.#ended;
  }

  #causeOfEnd(status: string | number | null, stderr: string): Failure {
    if (stderr.includes(OUT_OF_MEMORY)) {
      return { kind: 'memory', cause: `the scan needed more than ${size(this.orders.memoryBytes)}` };
    }
    const [error] = /^\w*Error\b.*/m.exec(stderr) ?? [];
    return { kind: 'crash', cause: `the scan's process ended with ${status}${error ? `: ${error}` : ''}` };
  }
}

/**
 * Scans one package at a time in a child process. Starting one costs more than most scans, so a child goes on to the
 * next package until one fails or it has grown large.
 */
export class Scanner {
  readonly #module: string;
  readonly #scratch = new ScratchFolder();
  #child: Child | undefined;

  /** `module` calls `serveScans`. */
  constructor(module: string) {
    this.#module = module;
  }

  /** An empty folder for the next package, in place of the last one's. */
  clearDesk(): string {
    const desk = join(this.#scratch.path, 'desk');
    rmSync(desk, { recursive: true, force: true, maxRetries: 3 });
    mkdirSync(join(desk, 'package'), { recursive: true });
    return desk;
  }

  /** Rejects with a `PackageFailure`, or with the signal's reason. */
  async scan(task: Task, limits: Limits, signal: AbortSignal, isLastTry = false): Promise<PackageScan> {
    if (this.#child?.orders.memoryBytes !== limits.memoryBytes) await this.#dismiss();
    signal.throwIfAborted();
    const isUsed = this.#child !== undefined;
    const child = (this.#child ??= new Child(this.#module, { ...limits, scratch: this.#scratch.path }));
    let isLate = false;
    const stop = (): void => void child.end();
    const timer = setTimeout(() => {
      isLate = true;
      stop();
    }, limits.timeoutMs);
    signal.addEventListener('abort', stop);
    const answer = await child.answer(task);
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);

    if (!('scan' in answer) || answer.residentBytes > WORN_SHARE * limits.memoryBytes) await this.#dismiss();
    signal.throwIfAborted();
    if ('scan' in answer) return answer.scan;
    if (isLate) throw new PackageFailure('timeout', `the scan took over ${duration(limits.timeoutMs)}`);
    // Neither a kill from outside nor what earlier packages left behind must count against this one.
    const { kind, cause } = answer.failure;
    if (!isLastTry && (kind === 'crash' || (kind === 'memory' && isUsed))) return this.scan(task, limits, signal, true);
    throw new PackageFailure(kind, cause);
  }

  async close(): Promise<void> {
    await this.#dismiss();
    await this.#scratch.remove();
  }

  async #dismiss(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    await child?.end();
  }
}
