/** The thread that analyses one folder. */
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { createMessageConnection, PortMessageReader, PortMessageWriter } from 'vscode-languageserver/node';
import type { Progress } from '../api/index.js';
import { Scanner } from './scanner.js';
import { collectSooner, inlineLess } from '../scheduler/tuning.js';
import { EARLY, FIXES, PROGRESS, SCAN, type ThreadData } from './messages.js';

/** A quick scan shows no progress, or the status would flicker at each keystroke. */
const PROGRESS_MS = { first: 1000, next: 100 };

const { target, generation: latest, interruptions } = workerData as ThreadData;
const port = parentPort as MessagePort;
const channel = createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port));
const scanner = new Scanner(target);

inlineLess();
collectSooner();

let queue: Promise<unknown> = Promise.resolve();

/** One job at a time, because trying a fix edits the workspace for a while. */
function inTurn<T>(job: () => Promise<T | undefined>): Promise<T | null> {
  const done = queue.then(job).then((answer) => answer ?? null);
  queue = done.catch(() => undefined);
  return done;
}

const isPast = (generation: number) => (): boolean => Atomics.load(latest, 0) !== generation;

channel.onRequest(SCAN, (request) => {
  const { generation, settlesAfter } = request;
  const isInterrupted = (): boolean => settlesAfter !== undefined && Atomics.load(interruptions, 0) !== settlesAfter;
  let dueAt = performance.now() + PROGRESS_MS.first;
  const onProgress = (progress: Progress): void => {
    if (performance.now() < dueAt) return;
    dueAt = performance.now() + PROGRESS_MS.next;
    void channel.sendNotification(PROGRESS, progress);
  };
  return inTurn(() =>
    scanner.scan(request, {
      isCancelled: () => isPast(generation)() || isInterrupted(),
      onProgress,
      onEarly: (report) => void channel.sendNotification(EARLY, { generation, report }),
    }),
  );
});

channel.onRequest(
  FIXES,
  ({ generation, fingerprint }) =>
    scanner.fixesWhileWaiting(fingerprint) ?? inTurn(() => scanner.fixes(fingerprint, isPast(generation))),
);

channel.listen();
