import fs, { type PathLike, type Stats } from 'node:fs';
import { BoundedMap } from '../bounded-map.js';
import { now } from '../time.js';

const { fstatSync, statSync } = fs;

export interface KnownFile {
  /** A path, or an open descriptor. */
  target: PathLike | number;
  /** The same under every name that the file has. */
  identity: string;
  kind: 'fifo' | 'device' | 'ordinary';
}

/** Long enough that a flood wins a worker for one limit a minute, and short enough that a mended disk is used again. */
const REMEMBERED_MS = 60_000;

const slow = new BoundedMap<string, { until: number; isRefused: boolean }>(10_000);
const specialDescriptors = new Map<number, string>();

/** Undefined if there is no such file, or no such path: the call itself will say so. */
export function inspect(target: unknown): KnownFile | undefined {
  try {
    const stats =
      typeof target === 'number' ? fstatSync(target) : statSync(target as PathLike, { throwIfNoEntry: false });
    return stats && { target: target as PathLike | number, identity: identityOf(stats), kind: kindOf(stats) };
  } catch {
    return undefined;
  }
}

/** A deleted file's inode is soon given to another, which its type and birth tell apart. */
function identityOf(stats: Stats): string {
  return `${stats.dev}:${stats.ino}:${kindOf(stats)}:${stats.birthtimeMs}`;
}

function kindOf(stats: Stats): KnownFile['kind'] {
  if (process.platform === 'win32') return 'ordinary';
  return stats.isFIFO() ? 'fifo' : stats.isCharacterDevice() ? 'device' : 'ordinary';
}

/** An ordinary file is refused only when it is slow twice in a row: once may be the machine's doing. */
export function rememberSlow(file: KnownFile | undefined): void {
  if (!file) return;
  const isRefused = file.kind !== 'ordinary' || (slow.get(file.identity)?.until ?? 0) > now();
  slow.set(file.identity, { until: now() + REMEMBERED_MS, isRefused });
}

export function rememberQuick(file: KnownFile | undefined): void {
  if (slow.size > 0 && file?.kind === 'ordinary') slow.delete(file.identity);
}

export function isSlow(file: KnownFile | undefined): boolean {
  const record = slow.size > 0 && file ? slow.get(file.identity) : undefined;
  return record !== undefined && record.isRefused && record.until > now();
}

export function noteOpened(descriptor: number, file: KnownFile): void {
  specialDescriptors.set(descriptor, file.identity);
}

/** The FIFO or device behind a descriptor, if it was opened here. Others cost no system call. */
export function specialBehind(descriptor: number): KnownFile | undefined {
  const identity = specialDescriptors.get(descriptor);
  if (identity === undefined) return undefined;
  const file = inspect(descriptor);
  if (file?.identity === identity) return file;
  // Closed since, and the number given to another file.
  specialDescriptors.delete(descriptor);
  return undefined;
}
