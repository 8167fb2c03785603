import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { analyze } from '../analyzer/analyze.js';
import type { Progress } from '../analyzer/analyze.js';
import { Project } from '../analyzer/project/project.js';
import { RegexJudge } from '../analyzer/regex/judge.js';
import type { Level, ScanResult } from '../analyzer/result.js';
import { RULES } from '../rules/index.js';

export interface ScanOptions {
  /** Folders and files; the working folder by default. */
  targets?: string[];
  cwd?: string;
  /** `medium` by default. */
  minSeverity?: Level;
  /** False keeps nothing on disk between scans. */
  cache?: boolean;
  deps?: boolean;
  /** Treats data from files, databases and other servers as input of this many bytes. */
  storedSize?: number;
  onProgress?: (progress: Progress) => void;
}

export interface Scan {
  result: ScanResult;
  /** The absolute folder that the result's paths are relative to. */
  root: string;
  /** The text of a file that the result names, as it was scanned. */
  sourceOf(file: string): string | undefined;
}

const LIBRARY_ARGUMENT_BYTES = 2 ** 20;

/** Finds the code that lets one request hold the event loop or a pool thread. Nothing that is scanned is run. */
export async function scan(options: ScanOptions = {}): Promise<Scan> {
  const { targets = ['.'], cwd = '.', minSeverity = 'medium', cache = true, storedSize, onProgress } = options;
  const project = new Project(targets.map((target) => resolve(cwd, target)));
  const regexes = new RegexJudge({ cacheFolder: cache ? envPaths('ehp-scan', { suffix: '' }).cache : undefined });
  try {
    const sizes = { argument: LIBRARY_ARGUMENT_BYTES, stored: storedSize };
    const result = await analyze(project, { detectors: RULES, regexes, minSeverity, sizes, onProgress });
    const texts = new Map(project.modules.sources().map(({ path, text }) => [path, text]));
    return { result, root: project.root, sourceOf: (file) => texts.get(join(project.root, file)) };
  } finally {
    await regexes.close();
  }
}
