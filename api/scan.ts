import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { analyze } from '../analyzer/analyze.js';
import type { Progress } from '../analyzer/analyze.js';
import { Project } from '../analyzer/project/project.js';
import { RegexJudge } from '../analyzer/regex/judge.js';
import type { Level, ScanResult } from '../analyzer/result.js';
import { analysisOf } from './config-analysis.js';
import { loadConfig, type Config, type ConfigOptions } from './config.js';
import { openTargets, type Target } from './targets.js';

/** What is given here outranks the project's configuration, as a flag does. */
export interface ScanOptions extends ConfigOptions {
  /** Folders, files, `.tgz` files, `npm:name@range`, or what `openTargets` gave; the working folder by default. */
  targets?: (string | Target)[];
  /** `medium` by default. */
  minSeverity?: Level;
  /** False keeps nothing on disk between scans. */
  cache?: boolean;
  /** The most threads to work on; one for each core by default. The result is the same with any number. */
  threads?: number;
  /** Follows input into node_modules. */
  deps?: boolean;
  /** Treats data from files, databases and other servers as input of this many bytes. */
  storedSize?: number;
  /** Lists the ignore comments that silence nothing. */
  unusedIgnores?: boolean;
  onProgress?: (progress: Progress) => void;
}

export interface Scan {
  result: ScanResult;
  /** The absolute folder that the result's paths are relative to. */
  root: string;
  /** What was scanned. Whatever `scan` itself unpacked is gone by now: `openTargets` keeps it for longer. */
  targets?: Target[];
  /** The text of a file that the result names, as it was scanned. */
  sourceOf(file: string): string | undefined;
}

const LIBRARY_ARGUMENT_BYTES = 2 ** 20;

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

/** Whoever fails the run on low findings means to see them. */
export const minSeverityOf = ({ minSeverity, failOn }: Pick<Config, 'minSeverity' | 'failOn'>): Level =>
  minSeverity ?? (failOn === 'low' ? 'low' : 'medium');

export async function scanOpened(
  targets: Target[],
  config: Config,
  options: ScanOptions,
  buffers?: ReadonlyMap<string, string>,
): Promise<Scan> {
  const { minSeverity = minSeverityOf(config), deps = config.deps, cache = true, unusedIgnores, onProgress } = options;
  const { file, ignore, entryPoints, inputSizes } = config;
  const project = new Project(
    targets.map(({ path }) => path),
    { base: file && dirname(file), ignore, entryPoints, buffers },
  );
  const sizes = { argument: LIBRARY_ARGUMENT_BYTES, ...inputSizes, stored: options.storedSize ?? inputSizes?.stored };
  const regexes = new RegexJudge({ cacheFolder: cache ? envPaths('ehp-scan', { suffix: '' }).cache : undefined });
  try {
    const result = await analyze(project, {
      ...analysisOf(config),
      regexes,
      minSeverity,
      sizes,
      deps,
      unusedIgnores,
      onProgress,
    });
    const texts = new Map(project.modules.sources().map(({ path, text }) => [path, text]));
    return { result, root: project.root, targets, sourceOf: (name) => texts.get(join(project.root, name)) };
  } finally {
    await regexes.close();
  }
}
