// tsx, nodemon, cross-env and the like start the real program in a child, which takes over their terminal.
import { ChildProcess } from 'node:child_process';
import { listeningServers } from './listening.js';
import { IMPORT_FLAGS, PATCH_FLAGS } from './patch-flags.js';
import { apply, wrap } from './patch.js';
import { lendSupervisor, type SpawnOptions } from './replace/handover.js';

/** Holds the NODE_OPTIONS that the launcher meant its child to have. */
const LAUNCHED = 'EHP_SCAN_LAUNCHED';

export function patchLaunchedPrograms(): void {
  restoreOptions();
  wrap(ChildProcess.prototype, 'spawn', (spawn, child, args) => {
    const options = args[0] as SpawnOptions;
    if (hasPort() || !takesOver(options)) return apply(spawn, child, args);
    const isOptions = (pair: string): boolean => pair.startsWith('NODE_OPTIONS=');
    const meant = options.envPairs.find(isOptions)?.slice('NODE_OPTIONS='.length) ?? '';
    const flags = (options.file === process.execPath ? PATCH_FLAGS : IMPORT_FLAGS).map((flag) => JSON.stringify(flag));
    const envPairs = [
      ...options.envPairs.filter((pair) => !isOptions(pair)),
      `NODE_OPTIONS=${flags.join(' ')} ${meant}`,
      `${LAUNCHED}=${meant}`,
    ];
    return lendSupervisor({ ...options, envPairs }, (lent) => apply(spawn, child, [lent]));
  });
}

/** A launcher may listen on a pipe, for its child. */
const hasPort = (): boolean => listeningServers().some(([server]) => typeof server.address() !== 'string');

/** A forked child is a helper, and is patched through `execArgv`. */
function takesOver({ stdio, envPairs }: SpawnOptions): boolean {
  if (!Array.isArray(envPairs)) return false;
  if (!Array.isArray(stdio)) return stdio === 'inherit';
  return ['inherit', 1, process.stdout].includes(stdio[1] as string) && !stdio.includes('ipc');
}

/** Leaves this process as `ehp-scan run` would have started it, so that the tools which it runs are not patched. */
function restoreOptions(): void {
  const { [LAUNCHED]: meant } = process.env;
  if (meant === undefined) return;
  Reflect.deleteProperty(process.env, LAUNCHED);
  if (meant) process.env.NODE_OPTIONS = meant;
  else delete process.env.NODE_OPTIONS;
  process.execArgv.unshift(...PATCH_FLAGS);
}
