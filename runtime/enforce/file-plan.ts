import type { PathLike } from 'node:fs';
import { canRelease } from './fifo.js';
import { inspect, isSlow, specialBehind, type KnownFile } from './known-files.js';
import { canPoll, flagsFor, isNonBlocking, TRANSFERS, type Transfer } from './transfers.js';

/** The calls that open a file or move its content. The others touch only metadata, which a FIFO does not hold up. */
export const FILE_CALLS = ['open', 'copyFile', 'truncate', ...Object.keys(TRANSFERS)];

/** How one call of `fs` is to be run, whether it is synchronous, takes a callback or returns a promise. */
export interface Plan {
  /** The arguments for Node's own function. */
  args: unknown[];
  files: KnownFile[];
  /** Those files whose opening may block. */
  fifos: KnownFile[];
  refusal?: string;
  /** Set if the call is to be done in steps, in place of Node's own function. */
  polled?: { file: KnownFile; transfer: Transfer };
  /** Set if the call opens a file whose later reads and writes are to be done in steps. */
  opened?: KnownFile;
}

/** `args` are without any callback, and begin with a path or a descriptor. */
export function planFor(name: string, args: unknown[]): Plan {
  const targets = args.slice(0, name === 'copyFile' ? 2 : 1);
  const files = targets.flatMap(
    (target) => (typeof target === 'number' ? specialBehind(target) : inspect(target)) ?? [],
  );
  const plan: Plan = { args, files, fifos: [] };
  const [file] = files;
  if (!file || (name === 'open' && file.kind !== 'ordinary' && isNonBlocking(args[1]))) return plan;

  plan.fifos = files.filter(({ kind, target }) => kind === 'fifo' && typeof target !== 'number');
  if (files.some(isSlow)) plan.refusal = 'this file has timed out before';
  else if (!plan.fifos.every(({ target }) => canRelease(target as PathLike))) {
    plan.refusal = 'a wait for this FIFO could not be ended, without the right to both read and write it';
  }

  if (!canPoll(file)) return plan;
  const transfer = TRANSFERS[name]?.(...(args.slice(1) as never[]));
  if (transfer) return { ...plan, polled: { file, transfer } };
  if (name !== 'open') return plan;
  return { ...plan, opened: file, args: [args[0], flagsFor(file, (args[1] ?? 'r') as string | number), args[2]] };
}
