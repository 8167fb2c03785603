import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const LABELS = { stock: 'stock Node', watch: 'watching', guard: '--guard', offload: 'offload' };
export type Mode = keyof typeof LABELS;

export interface Launched {
  port: number;
  /** Of all the server's threads. */
  cpuMicroseconds(): Promise<number>;
  stop(): void;
}

const SERVER = fileURLToPath(new URL('./server.js', import.meta.url));
const REGISTER = new URL('../../runtime/register.js', import.meta.url).href;

export async function launch(mode: Mode, descriptors = 1024): Promise<Launched> {
  const node = [
    process.execPath,
    ...(mode === 'guard' || mode === 'watch' ? ['--import', REGISTER] : []),
    SERVER,
    mode,
  ];
  const child = spawn('sh', ['-c', `ulimit -n ${descriptors} && exec "$@"`, 'sh', ...node], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, NODE_ENV: 'production', EHP_SCAN_GUARD: mode === 'guard' ? '1' : '0' },
  });
  const nextMessage = async (): Promise<number> => (await once(child, 'message'))[0] as number;
  return {
    port: await nextMessage(),
    cpuMicroseconds: () => (child.send('cpu'), nextMessage()),
    stop: () => void child.kill('SIGKILL'),
  };
}
