// A thread that says how much CPU time the process uses, and where. The watchdog reads the wall clock, by which a
// busy machine makes any line look slow.
import { existsSync, readFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import type { Frame } from '../../runtime/events.js';
import { orders, tell } from './log.js';
import { MEMORY_LIMIT_MB, WHERE } from './protocol.js';

const PERIOD_MS = 8;

const { pid } = process;
const mainThread = `/proc/self/task/${pid}/schedstat`;
const knowsThreads = existsSync(mainThread);
let counted = cpuMs();
/** Kept apart from `counted`, which the other threads, this one too, move on before an idle loop has used enough. */
let sampledAtMs = counted.loop;
let isAsking = false;

setInterval(() => {
  const used = cpuMs();
  const [loopMs, poolMs] = [used.loop - counted.loop, used.pool - counted.pool];
  if (Math.max(loopMs, poolMs) < PERIOD_MS / 2) return;
  counted = used;
  tell({ type: 'cpu', pid, at: Date.now(), loopMs, poolMs });
  if (!isAsking && used.loop - sampledAtMs >= PERIOD_MS / 2) sample();
  if (process.memoryUsage.rss() > MEMORY_LIMIT_MB * 2 ** 20) {
    tell({ type: 'out-of-memory' });
    process.kill(pid, 'SIGKILL');
  }
}, PERIOD_MS);

// A prober that was killed outright could not end its target.
setInterval(() => {
  try {
    process.kill(orders.proberPid, 0);
  } catch {
    process.kill(process.platform === 'win32' ? pid : 0, 'SIGKILL');
  }
}, 500);

/** Only Linux tells the main thread's time from that of the others. Elsewhere both are the process's. */
function cpuMs(): { loop: number; pool: number } {
  const { user, system } = process.cpuUsage();
  const all = (user + system) / 1000;
  if (!knowsThreads) return { loop: all, pool: all };
  const loop = Number.parseInt(readFileSync(mainThread, 'latin1')) / 1e6;
  return { loop, pool: all - loop };
}

/** From inside a native call the answer comes when that call returns, and still names its line. */
function sample(): void {
  isAsking = true;
  sampledAtMs = counted.loop;
  const session = new Session();
  session.connectToMainThread();
  const expression = `globalThis[Symbol.for('${WHERE}')]()`;
  session.post('Runtime.evaluate', { expression, silent: true, returnByValue: true }, (error, answer) => {
    tell({ type: 'sample', pid, stack: error ? [] : ((answer.result.value as Frame[] | undefined) ?? []) });
    setImmediate(() => {
      session.disconnect();
      isAsking = false;
    });
  });
}
