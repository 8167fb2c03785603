import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { ServerName } from './runtime-server.js';

export type Mode = 'stock' | 'watching' | 'enforcing';

export interface Launched {
  origin: string;
  /** Of all the server's threads, the watchdog's included. */
  cpuMicroseconds(): Promise<number>;
  stop(): void;
}

const REGISTER = new URL('../runtime/register.js', import.meta.url).href;

export async function launch(name: ServerName, mode: Mode, cwd?: string): Promise<Launched> {
  const child = fork(new URL('./runtime-server.js', import.meta.url), [name], {
    cwd,
    execArgv: mode === 'stock' ? [] : ['--import', REGISTER],
    env: { ...process.env, NODE_ENV: 'production', EHP_SCAN_ENFORCE: mode === 'enforcing' ? '1' : '0' },
  });
  const nextMessage = async (): Promise<number> => (await once(child, 'message'))[0] as number;
  return {
    origin: `http://127.0.0.1:${await nextMessage()}`,
    cpuMicroseconds: () => (child.send('cpu'), nextMessage()),
    stop: () => void child.kill('SIGKILL'),
  };
}
