import fs, { type PathLike } from 'node:fs';
import { currentLimit } from '../limits.js';
import { apply, wrap } from '../patch.js';
import { sleep } from '../time.js';
import { board } from '../watch/loop.js';
import { refused, remainingMs, timedOut } from './clock.js';
import { releaseLater } from './fifo.js';
import { FILE_CALLS, planFor, type Plan } from './file-plan.js';
import { noteOpened, rememberQuick, rememberSlow, type KnownFile } from './known-files.js';
import { flagsFor, type Transfer } from './transfers.js';

const { closeSync, openSync } = fs;

export function guardSyncFiles(): void {
  for (const name of FILE_CALLS) {
    const api = `fs.${name}Sync`;
    wrap(fs, `${name}Sync`, (original, receiver, args) => {
      const plan = planFor(name, args);
      if (plan.refusal && remainingMs() !== Infinity) throw refused(api, plan.refusal);
      if (plan.polled) return runPolled(api, plan, plan.polled.file, plan.polled.transfer);
      const result = opening(api, plan, () => apply(original, receiver, plan.args), name === 'open');
      if (plan.opened) noteOpened(result as number, plan.opened);
      return result;
    });
  }
}

/** Runs a call that may block in opening a FIFO, or be slow on some other file. */
function opening<T>(api: string, { files, fifos }: Plan, call: () => T, givesDescriptor: boolean): T {
  if (files.length === 0) return call();
  const start = board.awakeTime();
  const ms = fifos.length > 0 ? remainingMs() : Infinity;
  const callOff =
    ms === Infinity
      ? undefined
      : releaseLater(
          fifos.map(({ target }) => target as PathLike),
          Math.max(ms, 0),
          board,
        );
  let result: T;
  try {
    result = call();
  } catch (error) {
    throw callOff?.() ? expire(api, fifos, start) : error;
  }
  if (callOff?.()) {
    if (givesDescriptor) closeSync(result as number);
    throw expire(api, fifos, start);
  }
  // Nothing could stop this call, but the next one can be refused.
  const wasSlow = board.awakeTime() - start > currentLimit();
  if (wasSlow && remainingMs() !== Infinity) rememberSlow(files[0]);
  else if (!wasSlow && !givesDescriptor) rememberQuick(files[0]);
  return result;
}

function runPolled(api: string, plan: Plan, file: KnownFile, transfer: Transfer): unknown {
  const start = board.awakeTime();
  const { target } = file;
  const descriptor =
    typeof target === 'number'
      ? target
      : opening(api, plan, () => openSync(target, flagsFor(file, transfer.flags)), true);
  try {
    const steps = transfer.steps(descriptor, file.kind);
    for (let step = steps.next(); ; step = steps.next()) {
      if (step.done) return step.value[0];
      if (remainingMs() <= 0) throw expire(api, [file], start);
      sleep(1);
    }
  } finally {
    if (descriptor !== target) closeSync(descriptor);
  }
}

function expire(api: string, files: KnownFile[], start: number): Error {
  // A file that was given only the end of the callback's time is not to blame.
  if (board.awakeTime() - start > currentLimit() / 2) files.forEach(rememberSlow);
  return timedOut(api);
}
