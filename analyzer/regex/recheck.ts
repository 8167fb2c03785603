import type { Diagnostics, Parameters } from 'recheck';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';

/** Steps instead of time, so that a busy machine gives the same answer as an idle one. */
const LIMITS: Parameters = {
  timeout: null,
  attackTimeout: null,
  incubationTimeout: null,
  seedingTimeout: null,
  attackLimit: 1_000_000,
  maxAttackStringSize: 4000,
  randomSeed: 0,
};

/** Far less work, for a pattern that has already been searched. */
export const BRIEF_FUZZING: Parameters = {
  attackLimit: 100_000,
  maxNFASize: 5000,
  maxIteration: 1,
  maxInitialGenerationSize: 20,
  maxGenerationSize: 10,
  crossoverSize: 5,
  mutationSize: 10,
};

const BACKSTOP_MS = 30_000;

/** Says nothing about the pattern, so it is never cached. */
export class NoAnswer extends Error {}

/** A running recheck, which takes one question at a time. */
interface Engine {
  check(source: string, flags: string, params: Parameters): Promise<Diagnostics>;
  stop(): Promise<unknown>;
}

export interface RecheckOptions {
  /** recheck's native program. Without one that runs, its JavaScript build does the work in a thread. */
  binary?: string;
  backstopMs?: number;
}

export function installedBinary(): string | undefined {
  const system = { darwin: 'macos', win32: 'windows' }[process.platform as string] ?? process.platform;
  const file = system === 'windows' ? 'recheck.exe' : 'recheck';
  try {
    const fromRecheck = createRequire(createRequire(import.meta.url).resolve('recheck'));
    return fromRecheck.resolve(`recheck-${system}-${process.arch}/${file}`);
  } catch {
    return undefined;
  }
}

/**
 * Runs recheck off this thread, a few questions at a time. Its own `check` picks a backend from the environment, and
 * can neither stop its process nor notice that it died, so the engines are started here.
 */
export class Recheck {
  private readonly engines = new Set<Engine>();
  private readonly idle: Engine[] = [];
  private readonly waiting: (() => void)[] = [];
  private vacancies = Math.min(4, availableParallelism());
  private closed = false;
  private readonly answers = new Map<string, Promise<Diagnostics>>();

  constructor(private readonly options: RecheckOptions) {}

  /** Rejects with `NoAnswer`. One pattern comes up for each set of characters that can reach it, and is checked once. */
  check(source: string, flags: string, params: Parameters = {}): Promise<Diagnostics> {
    const key = JSON.stringify([source, flags, params]);
    const answer = this.answers.get(key) ?? this.inTurn(source, flags, params);
    this.answers.set(key, answer);
    answer.catch(() => this.answers.delete(key));
    return answer;
  }

  private async inTurn(source: string, flags: string, params: Parameters): Promise<Diagnostics> {
    if (this.vacancies-- <= 0) await new Promise<void>((resume) => this.waiting.push(resume));
    try {
      return await this.ask(source, flags, { ...LIMITS, ...params });
    } finally {
      this.vacancies++;
      this.waiting.shift()?.();
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.engines].map((engine) => engine.stop()));
  }

  private async ask(source: string, flags: string, params: Parameters): Promise<Diagnostics> {
    if (this.closed) throw new NoAnswer('the scan ended first');
    const { binary, backstopMs = BACKSTOP_MS } = this.options;
    const engine = this.idle.pop() ?? (binary ? nativeEngine(binary) : threadEngine());
    this.engines.add(engine);
    let overdue = false;
    const backstop = setTimeout(() => {
      overdue = true;
      void engine.stop();
    }, backstopMs);
    try {
      const answer = await engine.check(source, flags, params);
      if (!overdue) this.idle.push(engine);
      return answer;
    } catch (error) {
      await engine.stop();
      this.engines.delete(engine);
      if (overdue) throw new NoAnswer(`recheck gave no answer in ${backstopMs / 1000} s`, { cause: error });
      if (!binary) throw new NoAnswer('recheck stopped without an answer', { cause: error });
      // The program does not run on every system that installs it: musl, or a folder mounted noexec.
      this.options.binary = undefined;
      return await this.ask(source, flags, params);
    } finally {
      clearTimeout(backstop);
    }
  }
}

const stopped = (): never => {
  throw new Error('recheck stopped');
};

/** The agent speaks JSON-RPC, a line to a message, and ends when its input does. */
function nativeEngine(binary: string): Engine {
  const child = spawn(binary, ['agent'], { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true });
  const ended = new Promise((resolve) => child.on('close', resolve).on('error', resolve));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  child.stdin.on('error', () => child.kill('SIGKILL'));
  hold(child, false);
  return {
    async check(source, flags, params) {
      const request = { jsonrpc: '2.0+push', id: 0, method: 'check', params: { source, flags, params } };
      child.stdin.write(`${asciiJson(request)}\n`);
      const line = await Promise.race([lines.next(), ended.then(stopped)]);
      return (line.done ? undefined : (JSON.parse(line.value) as { result?: Diagnostics }).result) ?? stopped();
    },
    stop() {
      hold(child, true);
      child.kill('SIGKILL');
      return ended;
    },
  };
}

/** Whether the child keeps this process alive. While a question is open, the backstop's timer does. */
function hold(child: ChildProcess, held: boolean): void {
  for (const handle of [child, child.stdin, child.stdout] as unknown as Pick<ChildProcess, 'ref' | 'unref'>[]) {
    if (held) handle.ref();
    else handle.unref();
  }
}

/** The agent decodes its input by the system's locale. */
const asciiJson = (value: unknown): string =>
  JSON.stringify(value).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const THREAD_SOURCE = `
  const { parentPort, workerData } = require('node:worker_threads');
  const { check } = require(workerData);
  parentPort.on('message', async (question) => parentPort.postMessage(await check(...question)));
`;

function threadEngine(): Engine {
  const workerData = createRequire(import.meta.url).resolve('recheck');
  const thread = new Worker(THREAD_SOURCE, { eval: true, workerData, execArgv: [], env: { RECHECK_BACKEND: 'pure' } });
  const ended = new Promise((resolve) => thread.on('exit', resolve).on('error', resolve));
  thread.unref();
  return {
    async check(...question) {
      thread.postMessage(question);
      const [answer] = await Promise.race([once(thread, 'message'), ended.then(stopped)]);
      return answer as Diagnostics;
    },
    stop: () => thread.terminate(),
  };
}
