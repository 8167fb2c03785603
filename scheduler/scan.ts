import { availableParallelism } from 'node:os';
import type { Progress } from '../analyzer/analyze.js';
import { InputError } from '../analyzer/errors.js';
import { Snapshot } from '../analyzer/project/snapshot.js';
import type { Level } from '../analyzer/result.js';
import { loadConfig, type Config, type ConfigOptions } from '../config/load.js';
import { cacheFolderFor } from './cache-folder.js';
import { Engine, type Analysed } from './engine.js';
import { scopeOf, settingsOf } from './request.js';
import { openTargets, type Target } from '../corpus/targets.js';

/** What is given here outranks the project's configuration, as a flag does. */
export interface ScanOptions extends ConfigOptions {
  /** Folders, files, `.tgz` files, `npm:name@range`, or what `openTargets` gave; the working folder by default. */
  targets?: (string | Target)[];
  /** `medium` by default. */
  minSeverity?: Level;
  /** False keeps nothing on disk between scans. */
  cache?: boolean;
  /** The most threads to work on; one for each core by default, up to four. The result is the same with any number. */
  threads?: number;
  /** Follows input into node_modules. */
  deps?: boolean;
  /** Treats data from files, databases and other servers as input of this many bytes. */
  storedSize?: number;
  /** Lists the ignore comments that silence nothing. */
  unusedIgnores?: boolean;
  onProgress?: (progress: Progress) => void;
}

export interface Scan extends Analysed {
  /** The absolute folder that the result's paths are relative to. */
  root: string;
  /** What was scanned. Whatever `scan` itself unpacked is gone by now: `openTargets` keeps it for longer. */
  targets?: Target[];
}

/** Each takes a few hundred megabytes. */
const MAX_DEFAULT_THREADS = 4;
/** Enough for the code that the services of a monorepo share. */
export const RETAINED_SOURCE = 2_000_000;

/** Finds the code that lets one request hold the event loop or a pool thread. Nothing that is scanned is run. */
export async function scan(options: ScanOptions = {}): Promise<Scan> {
  const config = await loadConfig(options);
  const opened = await openTargets(options.targets ?? ['.'], options);
  try {
    return await scanOpened(opened.targets, config, options);
  } finally {
    await opened.dispose();
  }
}

async function scanOpened(targets: Target[], config: Config, options: ScanOptions): Promise<Scan> {
  const { cache = true, threads = Math.min(availableParallelism(), MAX_DEFAULT_THREADS), onProgress } = options;
  if (!Number.isInteger(threads) || threads < 1) throw new InputError(`threads must be 1 or more, not ${threads}`);
  const scope = scopeOf(
    targets.map(({ path }) => path),
    config,
  );
  const engine = new Engine(new Snapshot(), {
    threads,
    cacheFolder: cache ? cacheFolderFor(scope.targets) : undefined,
    isLasting: targets.every(({ origin }) => origin === 'local'),
    retains: RETAINED_SOURCE,
  });
  try {
    return { ...(await engine.scan(scope, settingsOf(options, config), { onProgress })), root: scope.root, targets };
  } finally {
    await engine.close();
  }
}
