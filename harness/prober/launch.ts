import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin, upwardsFrom } from '../../analyzer/project/disk.js';
import { MEMORY_LIMIT_MB, ORDERS, type Orders } from '../agent/protocol.js';
import type { Launch, Plan } from '../plan.js';
import { WATCHDOG_MS } from './timeline.js';

export const HOST = fileURLToPath(new URL('../agent/host.js', import.meta.url));
const PRELOAD = new URL('../agent/preload.js', import.meta.url);

/** Only for show: the agent gives each server a free port, whichever it asks for. */
const PORT = '38080';
const IS_WINDOWS = process.platform === 'win32';

export const HAS_GROUPS = !IS_WINDOWS;

/** It has nothing of the user's own but `PATH`. */
export function environmentOf(plan: Plan): NodeJS.ProcessEnv {
  const home = join(plan.scratch, 'home');
  return {
    PATH: [...binFolders(plan), dirname(process.execPath), process.env.PATH].join(delimiter),
    ...{ HOME: home, USERPROFILE: home, TMPDIR: home, TEMP: home, TMP: home, PORT, HOST: '127.0.0.1' },
    ...plan.env,
  };
}

/** Starts the target as the leader of a process group. */
export function startProcess(launch: Launch, orders: Orders, plan: Plan): ChildProcess {
  const env = {
    ...environmentOf(plan),
    NODE_OPTIONS: `--max-old-space-size=${MEMORY_LIMIT_MB} --import ${PRELOAD.href} ${plan.env.NODE_OPTIONS ?? ''}`,
    EHP_SCAN_TIMEOUT: String(WATCHDOG_MS),
    // The agent takes samples of its own, and tells a blocked target by its using no CPU time.
    EHP_SCAN_SAMPLES: '0',
    EHP_SCAN_FORMAT: 'json',
    EHP_SCAN_OUTPUT: orders.log,
    [ORDERS]: JSON.stringify(orders),
  };
  const options = { cwd: plan.folder, env, detached: HAS_GROUPS };
  const stdio = ['ignore', 'ignore', 'pipe'] as const;
  if (launch.kind === 'command') return spawn(launch.command, { ...options, stdio: [...stdio], shell: true });

  const file = join(plan.root, launch.file);
  if (launch.kind === 'script') return spawn(process.execPath, [file], { ...options, stdio: [...stdio] });
  const args = [HOST, JSON.stringify({ ...launch, file })];
  return spawn(process.execPath, args, { ...options, stdio: [...stdio, 'ipc'], serialization: 'advanced' });
}

const binFolders = ({ folder, scratch }: Plan): string[] =>
  [...upwardsFrom(folder)].filter((one) => isWithin(scratch, one)).map((one) => join(one, 'node_modules', '.bin'));

/** By signal: a process with a stuck pool thread cannot exit. */
export function endProcess({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (IS_WINDOWS) return void spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // The whole group has ended already.
  }
}

export const nameOf = (launch: Launch): string => (launch.kind === 'command' ? `\`${launch.command}\`` : launch.file);
