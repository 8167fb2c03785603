import { Worker } from 'node:worker_threads';
import {
  createMessageConnection,
  PortMessageReader,
  PortMessageWriter,
  type MessageConnection,
} from 'vscode-languageserver/node';
import { isWithin, SOURCE_FILE } from '../api/disk.js';
import type { Confirmation, Progress } from '../api/index.js';
import { HEAP_LIMITS } from '../scheduler/tuning.js';
import { EARLY, FIXES, PROGRESS, SCAN } from './messages.js';
import type { CheckedFix, Outcome, FolderReport, ThreadData } from './messages.js';
import type { FolderSettings } from './settings.js';

const THREAD = new URL('./thread.js', import.meta.url);
/** After this many crashes in a row, only a change starts the analysis again. */
const MOST_RETRIES = 2;
/** The pause in typing after which a provisional report is replaced by that of a whole scan. */
const SETTLE_MS = 2000;

export interface FolderPlace {
  uri: string;
  name: string;
  /** Real: a folder, or one file that is in no package. */
  path: string;
}

export interface FolderEvents {
  onOutcome(folder: Folder, before: Outcome | undefined): void;
  onActivity(): void;
}

/** Decides when a folder is scanned, and keeps the thread that does it alive. */
export class Folder {
  outcome?: Outcome;
  revision = 0;
  /** By fingerprint. A change of code makes a new map, since they no longer speak of the code that is shown. */
  confirmations = new Map<string, Confirmation>();
  isScanning = false;
  progress?: Progress;
  /** Nothing is scanned until they are known. */
  settings?: FolderSettings;

  readonly #generation = new Int32Array(new SharedArrayBuffer(4));
  readonly #interruptions = new Int32Array(new SharedArrayBuffer(4));
  readonly #buffers = new Map<string, string>();
  readonly #fixes = new Map<string, Promise<CheckedFix[]>>();
  #edits = new Map<string, string | undefined>();
  #changed = new Set<string>();
  #thread?: { worker: Worker; channel: MessageConnection };
  #timer?: NodeJS.Timeout;
  #settleTimer?: NodeJS.Timeout;
  #isDue = false;
  #isSettlingDue = false;
  #isEarly = false;
  #crashes = 0;
  /** Who waits for an outcome that knows the last edit; undefined while there is one. */
  #waiting?: (() => void)[] = [];

  constructor(
    readonly place: FolderPlace,
    private readonly events: FolderEvents,
  ) {}

  get report(): FolderReport | undefined {
    return this.outcome?.kind === 'report' ? this.outcome : undefined;
  }

  /** Waits for an outcome that knows every edit so far. */
  async current(): Promise<void> {
    if (this.#waiting) await new Promise<void>((resume) => this.#waiting?.push(resume));
  }

  configure(settings: FolderSettings): void {
    this.settings = settings;
    this.#cancel();
    if (settings.enable && !settings.mistake) return this.#scanIn(0);
    this.#endThread();
    this.#accept(settings.mistake === undefined ? undefined : { kind: 'input', message: settings.mistake });
  }

  /** Takes effect at the next scan. */
  setBuffer(path: string, text: string | undefined): void {
    if (text === undefined) this.#buffers.delete(path);
    else this.#buffers.set(path, text);
    this.#edits.set(path, text);
  }

  /** After an edit: whatever is under way is of no use now. */
  restart(): void {
    if (!this.#isOn()) return;
    this.#cancel();
    this.#scanIn(this.settings?.debounce);
  }

  /** Lets a running scan finish, or a file that is written all the time would starve them all. */
  refresh(changed: string[] = []): void {
    if (!this.#isOn()) return;
    for (const path of changed) this.#changed.add(path);
    if (changed.some((path) => SOURCE_FILE.test(path) && isWithin(this.place.path, path)))
      this.confirmations = new Map();
    // It only waits for a regex's verdict, which the next scan will get just as soon.
    if (this.#isEarly) return this.restart();
    if (!this.#timer) this.#scanIn(this.settings?.debounce);
  }

  fixesFor(fingerprint: string): Promise<CheckedFix[]> {
    const request = { generation: Atomics.load(this.#generation, 0), fingerprint };
    const ask = async (): Promise<CheckedFix[]> => {
      Atomics.add(this.#interruptions, 0, 1);
      return (await this.#thread?.channel.sendRequest(FIXES, request)) ?? [];
    };
    const fixes = this.#fixes.get(fingerprint) ?? ask();
    this.#fixes.set(fingerprint, fixes);
    return fixes;
  }

  close(): void {
    this.settings = undefined;
    this.#cancel();
    this.#endThread();
    this.#accept(undefined);
  }

  #isOn(): boolean {
    return this.settings !== undefined && this.settings.enable && !this.settings.mistake;
  }

  #cancel(): void {
    Atomics.add(this.#generation, 0, 1);
    clearTimeout(this.#timer);
    clearTimeout(this.#settleTimer);
    this.#timer = this.#settleTimer = undefined;
    this.#isDue = this.#isSettlingDue = false;
    this.#waiting ??= [];
    this.confirmations = new Map();
  }

  #scanIn(ms: number | undefined): void {
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#isDue = true;
      if (!this.isScanning) void this.#scanWhileDue();
    }, ms);
  }

  #settleSoon(): void {
    this.#settleTimer ??= setTimeout(() => {
      this.#settleTimer = undefined;
      this.#isSettlingDue = true;
      if (!this.isScanning) void this.#scanWhileDue();
    }, SETTLE_MS);
  }

  async #scanWhileDue(): Promise<void> {
    this.isScanning = true;
    this.events.onActivity();
    while ((this.#isDue || this.#isSettlingDue) && this.settings) {
      const settles = !this.#isDue;
      this.#isDue = false;
      this.#isSettlingDue &&= !settles;
      await this.#scan(this.settings, settles);
    }
    if (this.report?.isProvisional && !this.#waiting) this.#settleSoon();
    this.isScanning = false;
    this.progress = undefined;
    this.events.onActivity();
  }

  async #scan({ flags, terminal }: FolderSettings, settles: boolean): Promise<void> {
    const { worker, channel } = (this.#thread ??= this.#startThread());
    const generation = Atomics.load(this.#generation, 0);
    const settlesAfter = settles ? Atomics.load(this.#interruptions, 0) : undefined;
    const request = { generation, settlesAfter, flags, terminal, edits: this.#edits, changed: this.#changed };
    [this.#edits, this.#changed] = [new Map(), new Set()];
    try {
      const outcome = await channel.sendRequest(SCAN, request);
      if (!outcome) return;
      // A whole scan is still to come, which may be what crashed.
      if (outcome.kind !== 'report' || !outcome.isProvisional) this.#crashes = 0;
      this.#acceptIfCurrent(generation, outcome);
    } catch (error) {
      this.#crashed(worker, error);
    } finally {
      this.#isEarly = false;
    }
  }

  #startThread(): { worker: Worker; channel: MessageConnection } {
    const workerData: ThreadData = {
      target: this.place.path,
      generation: this.#generation,
      interruptions: this.#interruptions,
    };
    // Its stdout is kept apart from the process's, which carries the protocol.
    const worker = new Worker(THREAD, { workerData, stdout: true, resourceLimits: HEAP_LIMITS });
    worker.stdout.pipe(process.stderr, { end: false });
    worker.on('error', (error) => this.#crashed(worker, error));
    worker.on('exit', (code) => this.#crashed(worker, `its thread ended with code ${code}`));

    const channel = createMessageConnection(new PortMessageReader(worker), new PortMessageWriter(worker));
    channel.onNotification(EARLY, ({ generation, report }) => {
      this.#isEarly = true;
      this.#acceptIfCurrent(generation, report);
    });
    channel.onNotification(PROGRESS, (progress) => {
      this.progress = progress;
      this.events.onActivity();
    });
    channel.listen();
    this.#edits = new Map(this.#buffers);
    return { worker, channel };
  }

  #endThread(): void {
    const thread = this.#thread;
    this.#thread = undefined;
    thread?.channel.dispose();
    void thread?.worker.terminate();
  }

  #crashed(worker: Worker, cause: unknown): void {
    if (worker !== this.#thread?.worker) return;
    this.#endThread();
    console.error(`The analysis of ${this.place.path} crashed:`, cause);
    if (++this.#crashes <= MOST_RETRIES) return this.restart();
    this.#accept({ kind: 'crash', message: `the analysis crashed: ${cause instanceof Error ? cause.message : cause}` });
  }

  #acceptIfCurrent(generation: number, outcome: Outcome): void {
    if (generation === Atomics.load(this.#generation, 0)) this.#accept(outcome);
  }

  #accept(outcome: Outcome | undefined): void {
    const [before, waiting] = [this.outcome, this.#waiting];
    this.outcome = outcome;
    this.revision++;
    this.#waiting = undefined;
    this.#fixes.clear();
    this.events.onOutcome(this, before);
    for (const resume of waiting ?? []) resume();
  }
}
