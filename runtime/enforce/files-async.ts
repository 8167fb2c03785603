import fs, { type PathLike } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import { apply, wrap, type Method } from '../patch.js';
import { nextTick, setTimeout } from '../time.js';
import { onFileHandleClass, taskBeingQueued } from '../watch/pool-calls.js';
import type { Task } from '../watch/pool.js';
import { release } from './fifo.js';
import { FILE_CALLS, planFor, type Plan } from './file-plan.js';
import { inspect, noteOpened, rememberQuick, rememberSlow, type KnownFile } from './known-files.js';
import { flagsFor, TRANSFERS, type Transfer } from './transfers.js';

const { closeSync } = fs;
const open = promisify(fs.open);
const LONGEST_POLL_MS = 16;

/** The unfinished tasks on each FIFO or device. When one times out, those behind it must not each wait their turn. */
const tasksOn = new Map<string, Set<Task>>();

export function guardAsyncFiles(): void {
  for (const name of FILE_CALLS) {
    wrap(fs, name, (original, receiver, args) => {
      const task = taskBeingQueued();
      const last = args.findLastIndex((arg) => typeof arg === 'function');
      if (!task || last < 1) return apply(original, receiver, args);
      const plan = planFor(name, args.slice(0, last));
      const callback = args[last] as Method;
      if (!admit(task, plan)) return undefined;
      const { polled, opened } = plan;
      if (polled) {
        // In a tick, so that what the callback throws is an uncaught error and not a rejection.
        const succeed = (results: unknown[]): void => nextTick(callback, null, ...results);
        return void runPolled(task, polled.file, polled.transfer).then(succeed, (error) => nextTick(callback, error));
      }
      const noting = (error: unknown, descriptor: number): void => {
        if (!error && opened) noteOpened(descriptor, opened);
        if (!error && task.hasFailed) closeSync(descriptor);
        callback(...(error ? [error] : [null, descriptor]));
      };
      return apply(original, receiver, [...plan.args, name === 'open' ? noting : callback]);
    });
    wrap(fs.promises, name, (original, receiver, args) => {
      const handle = args[0] as FileHandle | undefined;
      const target = typeof handle?.fd === 'number' ? handle.fd : args[0];
      return runPromised(name, [target, ...args.slice(1)], (planned) =>
        apply(original, receiver, [args[0], ...planned.slice(1)]),
      );
    });
  }
  onFileHandleClass((prototype) => {
    for (const name of Object.keys(TRANSFERS)) {
      wrap(prototype, name, (original, handle, args) =>
        runPromised(name, [(handle as FileHandle).fd, ...args], () => apply(original, handle, args)),
      );
    }
  });
}

function runPromised(name: string, args: unknown[], callNode: (args: unknown[]) => Promise<unknown>): unknown {
  const task = taskBeingQueued();
  if (!task) return callNode(args);
  const plan = planFor(name, args);
  if (!admit(task, plan)) return undefined;
  if (plan.polled) {
    const { file, transfer } = plan.polled;
    const { fields } = transfer;
    return runPolled(task, file, transfer).then(([first, second]) =>
      fields ? { __proto__: null, [fields[0]]: first, [fields[1]]: second } : first,
    );
  }
  if (name !== 'open') return callNode(plan.args);
  return (callNode(plan.args) as Promise<FileHandle>).then(async (handle) => {
    if (plan.opened) noteOpened(handle.fd, plan.opened);
    if (task.hasFailed) await handle.close();
    return handle;
  });
}

/** Refuses the task, or prepares for its timing out. */
function admit(task: Task, { args, files, fifos, refusal }: Plan): boolean {
  if (refusal && task.allowedMs !== Infinity) {
    task.refuse(refusal);
    return false;
  }
  const special = files.filter(({ kind }) => kind !== 'ordinary');
  const cleanUps = special.map((file) => join(task, file));
  if (special.length > 0) task.hasSteps = false;
  else if (task.hasSteps) task.file = 'ordinary';
  task.abandon = () => {
    special.forEach(rememberSlow);
    // Or a flood of other work could get any file refused.
    if (special.length === 0 && !task.wasCrowded) rememberSlow(files[0] ?? inspect(args[0]));
    cleanUps.push(...fifos.map(({ target }) => release(target as PathLike)));
    for (const { identity } of special) {
      for (const other of tasksOn.get(identity) ?? [])
        nextTick(() => other.fail('was refused: this file has timed out'));
    }
    for (const { identity } of special) tasksOn.delete(identity);
  };
  task.cleanUp = () => {
    if (task.hasSteps && !task.hasFailed) rememberQuick(files[0]);
    cleanUps.splice(0).forEach((cleanUp) => cleanUp());
  };
  return true;
}

/** Returns the way to leave again. */
function join(task: Task, { identity }: KnownFile): () => void {
  const tasks = tasksOn.get(identity) ?? new Set();
  tasksOn.set(identity, tasks.add(task));
  return () => {
    tasks.delete(task);
    if (tasksOn.get(identity)?.size === 0) tasksOn.delete(identity);
  };
}

async function runPolled(task: Task, file: KnownFile, transfer: Transfer): Promise<unknown[]> {
  const { target } = file;
  const descriptor = typeof target === 'number' ? target : await open(target, flagsFor(file, transfer.flags));
  task.place = 'elsewhere';
  try {
    const steps = transfer.steps(descriptor, file.kind);
    while (!task.hasFailed) {
      const step = steps.next();
      if (step.done) return step.value;
      await new Promise((resume) => setTimeout(resume, Math.min(1 + task.heldMs / 100, LONGEST_POLL_MS)));
    }
    return [];
  } finally {
    if (descriptor !== target) closeSync(descriptor);
  }
}
