import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const COMMAND = fileURLToPath(new URL('../../dist/bundle/main.js', import.meta.url));

/** Runs the built command to its end. */
export function ehpScan(args: string[], options: SpawnSyncOptions = {}) {
  return spawnSync(process.execPath, [COMMAND, ...args], { maxBuffer: 2 ** 28, ...options, encoding: 'utf8' });
}
