/** Gives a fetched package its dependencies, beside its copy, without running anything of theirs. */
import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import semver from 'semver';
import type { Manifest } from '../analyzer/project/manifest.js';

const TIME_LIMIT_MS = 300_000;
// npm runs the build of a git dependency even without scripts, so its git is a program that fails.
const FLAGS = '--ignore-scripts --omit=dev --git=false --legacy-peer-deps --no-package-lock --no-audit --no-fund';

/** Returns what went wrong, if anything did. */
export async function install(folder: string, manifest: Manifest, signal?: AbortSignal): Promise<string | undefined> {
  // npm is shown only names and ranges: the package's own .npmrc, lockfile and URLs could steer it.
  const wanted = Object.entries({ ...manifest.peerDependencies, ...manifest.dependencies });
  const ranges = wanted.filter(([, range]) => isFromRegistry(range));
  if (ranges.length === 0) return undefined;
  await writeFile(join(folder, 'package.json'), JSON.stringify({ dependencies: Object.fromEntries(ranges) }));
  try {
    const options = { cwd: folder, signal, timeout: TIME_LIMIT_MS, shell: process.platform === 'win32' };
    await promisify(execFile)('npm', ['install', '--loglevel=error', ...FLAGS.split(' ')], options);
    return undefined;
  } catch (error) {
    signal?.throwIfAborted();
    const { stderr, message } = error as Error & { stderr?: string };
    return `its dependencies could not be installed: ${(stderr || message).split('\n')[0]}`;
  }
}

/** A range, or an alias such as `npm:string-width@^4`. */
function isFromRegistry(spec: string): boolean {
  const range = String(spec).replace(/^npm:(?:@[\w.-]+\/)?[\w.-]+(?:@|$)/, '');
  return range === 'latest' || semver.validRange(range) !== null;
}
