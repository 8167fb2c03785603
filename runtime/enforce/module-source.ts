import crypto from 'node:crypto';
import fs from 'node:fs';
import Module from 'node:module';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import type { Shift } from '../stacks/columns.js';
import { findInsertions, type Insertion } from './insertions.js';
import { insert, isInstrumented } from './instrument.js';

const { mkdirSync, readFileSync, writeFileSync } = fs;
const { parse, stringify } = JSON;

/** Below this, parsing is quicker than opening a file. */
const SMALLEST_CACHED = 1000;
let planner: Buffer | undefined;

export interface LoadedScript {
  file: string;
  shifts: Shift[];
  /** Kept for the program's own code, which is read again when a timeout cuts it. */
  ownSource?: string;
}

export function instrumentModule(
  source: string,
  file: string,
  format: unknown,
  ownPackage: string,
): { code: string; script: LoadedScript } | undefined {
  if (isInstrumented(source)) return undefined;
  const parsed = withoutTypes(source, format);
  const insertions = parsed.length < SMALLEST_CACHED ? findInsertions(parsed) : cachedInsertions(parsed);
  const { code, shifts } = insert(source, insertions);
  const isOwn = ['', ownPackage].includes(installedPackageOf(file));
  return { code, script: { file, shifts, ownSource: isOwn ? parsed : undefined } };
}

/** The folder of the package under `node_modules` that a file is in; empty if it is in none. */
export function installedPackageOf(file: string): string {
  const parts = file.split(sep);
  const modules = parts.lastIndexOf('node_modules');
  return modules < 0 ? '' : parts.slice(0, modules + (parts[modules + 1]?.startsWith('@') ? 3 : 2)).join(sep);
}

/** Node blanks types out, so positions in the result are those of the source. */
function withoutTypes(source: string, format: unknown): string {
  if (typeof format !== 'string' || !format.endsWith('typescript')) return source;
  const { emitWarning } = process;
  // The function warns that it is experimental, though the application did not call it.
  process.emitWarning = () => {};
  try {
    return (Module as { stripTypeScriptTypes?: (code: string) => string }).stripTypeScriptTypes?.(source) ?? source;
  } catch {
    return source;
  } finally {
    process.emitWarning = emitWarning;
  }
}

function cachedInsertions(source: string): Insertion[] {
  // A change to the planner makes every entry stale.
  planner ??= crypto
    .createHash('sha256')
    .update(readFileSync(new URL('./insertions.js', import.meta.url)))
    .digest();
  const key = crypto.createHash('sha256').update(planner).update(source).digest('hex');
  try {
    return parse(readFileSync(join(cacheFolder(), key), 'latin1')) as Insertion[];
  } catch {
    // Missing, or half written by another process.
    const insertions = findInsertions(source);
    if (insertions.length > 0) save(key, insertions);
    return insertions;
  }
}

function save(key: string, insertions: Insertion[]): void {
  try {
    mkdirSync(cacheFolder(), { recursive: true, mode: 0o700 });
    writeFileSync(join(cacheFolder(), key), stringify(insertions));
  } catch {
    // A read-only file system only makes the next start slower.
  }
}

function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'ehp-scan', 'runtime');
}
