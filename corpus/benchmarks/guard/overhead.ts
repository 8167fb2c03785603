// What --guard, watching included, costs a full server that nobody floods. The two servers take short turns, so that
// whatever else the machine is doing slows them alike.
import { setTimeout as sleep } from 'node:timers/promises';
import { plot } from '../runtime-plot.js';
import { LABELS, launch, type Launched } from './launch.js';
import { Load, ORDINARY, quantile, withStatus, type Answer } from './load.js';

const MODES = ['stock', 'guard'] as const;
const [LAUNCHES, ROUNDS] = [4, 9];
const [WARM_UP_MS, ROUND_MS] = [3000, 800];
const CLIENTS = 32;

async function cpuPerRequest(server: Launched, ms: number): Promise<number> {
  const before = await server.cpuMicroseconds();
  const load = new Load(server.port);
  const answers: Answer[] = [];
  for (let client = 1; client <= CLIENTS; client++) load.stream(`127.0.${client}.1`, ORDINARY, answers);
  await sleep(ms);
  await load.stop();
  if (withStatus(answers, 200) < answers.length - CLIENTS) throw new Error('some requests failed');
  return ((await server.cpuMicroseconds()) - before) / answers.length;
}

export async function overhead(): Promise<string> {
  const costs = { stock: [] as number[], guard: [] as number[] };
  for (let count = 0; count < LAUNCHES; count++) {
    // Launched afresh, because no two processes are optimised quite alike.
    const servers = { stock: await launch('stock'), guard: await launch('guard') };
    for (const mode of MODES) await cpuPerRequest(servers[mode], WARM_UP_MS);
    for (let round = 0; round < ROUNDS; round++) {
      for (const mode of MODES) costs[mode].push(await cpuPerRequest(servers[mode], ROUND_MS));
    }
    for (const mode of MODES) servers[mode].stop();
  }
  const ratios = costs.guard.map((cost, round) => cost / (costs.stock[round] ?? NaN));
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(ratios, share).toFixed(3));
  console.log(`stock Node: ${quantile(costs.stock, 0.5).toFixed(0)} µs of CPU time a request`);
  console.log(`--guard: ${median}x (quartiles ${low}–${high} of ${ratios.length} rounds)`);
  const series = MODES.map((mode) => ({
    label: LABELS[mode],
    points: costs[mode].map((cost, round): [number, number] => [round + 1, cost]),
  }));
  return plot([{ title: 'No flood', series }], { seconds: ratios.length, across: 'round', up: 'CPU µs a request' });
}
