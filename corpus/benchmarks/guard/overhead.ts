// What --guard, watching included, costs a full server that nobody floods. The two servers run at once on one core, so
// that whatever else the machine is doing slows them alike.
import { setTimeout as sleep } from 'node:timers/promises';
import { plot } from '../runtime-plot.js';
import { LABELS, launch, type Mode } from './launch.js';
import { Load, ORDINARY, quantile, withStatus, type Answer } from './load.js';

const MODES = ['stock', 'guard'] as const;
const LAUNCHES = Number(process.env.LAUNCHES ?? 3);
const [WARM_UP_MS, ROUND_MS, ROUNDS] = [9000, 1000, 8];
const CLIENTS = 32;

/** CPU time a request, round by round. */
async function measure(mode: Mode, start: number): Promise<number[]> {
  const server = await launch(mode, { isPinned: true });
  const load = new Load(server.port);
  const answers: Answer[] = [];
  for (let client = 1; client <= CLIENTS; client++) load.stream(`127.0.${client}.1`, ORDINARY, answers);
  const costs: number[] = [];
  let [cpu, served] = [0, 0];
  for (let round = 0; round <= ROUNDS; round++) {
    await sleep(start + WARM_UP_MS + round * ROUND_MS - performance.now());
    const latest = await server.cpuMicroseconds();
    if (round > 0) costs.push((latest - cpu) / (answers.length - served));
    [cpu, served] = [latest, answers.length];
  }
  if (withStatus(answers, 200) < answers.length) throw new Error('some requests failed');
  await load.stop();
  server.stop();
  return costs;
}

export async function overhead(): Promise<string> {
  const costs = { stock: [] as number[], guard: [] as number[] };
  // Launched afresh, because no two processes are optimised quite alike.
  for (let count = 0; count < LAUNCHES; count++) {
    const start = performance.now();
    await Promise.all(MODES.map(async (mode) => costs[mode].push(...(await measure(mode, start)))));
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
