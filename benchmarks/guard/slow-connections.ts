// A server with 256 descriptors meets up to 1000 slow connections, while ordinary clients each open a new one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { plot, type Panel } from '../runtime-plot.js';
import { LABELS, launch } from './launch.js';
import { between, curve, head, Load, ORDINARY, withStatus, type Answer } from './load.js';

const DESCRIPTORS = 256;
const [SLOW_CONNECTIONS, OPENED_A_SECOND] = [1000, 400];
const [FLOOD_AT, END] = [1, 6];
const ORDINARY_EVERY_MS = 10;
const PATIENCE_MS = 2000;

/** Starts a flood, and returns the function that ends it. */
type Flood = (load: Load, port: number) => Promise<() => void>;

/** Each connection sends `opening`, then `drip` once a second. Those that are closed are replaced. */
function dripping(opening: string, drip: string): Flood {
  return async (load) => {
    const sockets = new Set<Socket>();
    let opened = 0;
    load.every(10, () => {
      for (let count = 0; count < OPENED_A_SECOND / 100 && sockets.size < SLOW_CONNECTIONS; count++) {
        const socket = load.open(`127.0.0.${101 + (opened++ % 100)}`).on('close', () => sockets.delete(socket));
        sockets.add(socket);
        socket.write(opening);
      }
    });
    load.every(1000, () => sockets.forEach((socket) => (socket.write(drip), socket.read(1))));
    return () => {};
  };
}

function external(flag: string, path: string): Flood {
  return async (_, port) => {
    const size = ['-c', SLOW_CONNECTIONS, '-r', OPENED_A_SECOND, '-l', END - FLOOD_AT, '-i', 1].map(String);
    const child = spawn('slowhttptest', [flag, ...size, '-u', `http://127.0.0.1:${port}${path}`], { stdio: 'ignore' });
    await once(child, 'spawn');
    return () => void child.kill();
  };
}

export const slowConnections = (): Promise<string> =>
  compare({
    'Slow heads': dripping(head(ORDINARY).slice(0, -2), 'X: y\r\n'),
    'Slow bodies': dripping(head('/upload', 'Content-Length: 100000\r\n', 'POST'), 'x'),
    'Slow readers': dripping(head('/large'), '\r\n'),
  });

export const slowHttpTest = (): Promise<string> =>
  compare({
    'slowhttptest -H': external('-H', ORDINARY),
    'slowhttptest -B': external('-B', '/upload'),
    'slowhttptest -X': external('-X', '/large'),
  });

async function compare(floods: Record<string, Flood>): Promise<string> {
  const panels: Panel[] = [];
  for (const [title, flood] of Object.entries(floods)) {
    const series: Panel['series'] = [];
    for (const mode of ['stock', 'guard'] as const) {
      const answers = await ordinaryAnswers(mode, flood);
      const during = between(answers, FLOOD_AT, END);
      const percent = (some: Answer[]): number => (100 * withStatus(some, 200)) / (some.length || 1);
      console.log(`${title}, ${LABELS[mode]}: ${percent(during).toFixed(1)}% of ${during.length} requests succeeded`);
      const points = curve({ from: 0, to: END, step: 0.25 }, (from, to) => percent(between(answers, from, to)));
      series.push({ label: LABELS[mode], points });
    }
    panels.push({ title, series });
  }
  return plot(panels, { seconds: END, markAt: FLOOD_AT, mark: 'flood starts', up: '% of requests that succeed' });
}

async function ordinaryAnswers(mode: 'stock' | 'guard', flood: Flood): Promise<Answer[]> {
  const server = await launch(mode, DESCRIPTORS);
  const load = new Load(server.port);
  const asked: Promise<Answer>[] = [];
  const asking = setInterval(
    () => asked.push(load.once(`127.0.0.${1 + (asked.length % 100)}`, ORDINARY, PATIENCE_MS)),
    ORDINARY_EVERY_MS,
  );
  await sleep(FLOOD_AT * 1000);
  const endFlood = await flood(load, server.port);
  await sleep((END - FLOOD_AT) * 1000);
  clearInterval(asking);
  const answers = await Promise.all(asked);
  endFlood();
  await load.stop();
  server.stop();
  return answers;
}
