// The supervised process's half of being replaced; supervisor.ts is the other.
import childProcess from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { SUPERVISED, type Legacy } from './protocol.js';

/** What `ChildProcess.prototype.spawn` is given. */
export interface SpawnOptions {
  file: string;
  envPairs: string[];
  stdio?: string | unknown[];
}

const { spawnSync } = childProcess;
const COURIER = fileURLToPath(new URL('./courier.js', import.meta.url));
const COURIER_PATIENCE_MS = 10_000;

let legacy: Legacy | undefined;

export function takeLegacy(): void {
  const { [SUPERVISED]: given, NODE_CHANNEL_FD: mask } = process.env;
  if (!given) return;
  legacy = JSON.parse(given) as Legacy;
  // In a child the same numbers are other files.
  Reflect.deleteProperty(process.env, SUPERVISED);
  if (mask !== '') return;
  delete process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
}

export const isReplacement = (): boolean => legacy?.isReplacement ?? false;

/** The descriptor that already listens at an address, if one was inherited. */
export function claimPort(address: string): number | undefined {
  const index = legacy?.ports.findIndex(([asked]) => asked === address) ?? -1;
  return index < 0 ? undefined : legacy?.ports.splice(index, 1)[0]?.[1];
}

/** Asks the supervisor, if there is one, for a replacement. It keeps these ports open meanwhile. */
export function handOver(ports: Legacy['ports']): void {
  if (!legacy) return;
  spawnSync(process.execPath, [COURIER, String(process.pid), ...ports.map(([address]) => address)], {
    stdio: ['ignore', 'ignore', 'inherit', legacy.channel, ...ports.map(([, descriptor]) => descriptor)],
    env: { ...process.env, NODE_OPTIONS: '', NODE_CHANNEL_FD: '3' },
    timeout: COURIER_PATIENCE_MS,
  });
}

/** Starts a launcher's child with the channel and the ports, since it may be the real server. */
export function lendSupervisor<T>(options: SpawnOptions, spawn: (options: SpawnOptions) => T): T {
  if (!legacy) return spawn(options);
  const stdio = Array.isArray(options.stdio) ? [...options.stdio] : ['inherit', 'inherit', 'inherit'];
  while (stdio.length < 3) stdio.push('pipe');
  const lend = (descriptor: number): number => stdio.push(descriptor) - 1;
  const ports = legacy.ports.map(([address, descriptor]): [string, number] => [address, lend(descriptor)]);
  const lent: Legacy = { ...legacy, channel: lend(legacy.channel), ports };
  return spawn({ ...options, stdio, envPairs: [...options.envPairs, `${SUPERVISED}=${JSON.stringify(lent)}`] });
}
