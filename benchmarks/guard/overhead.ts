// What --guard, watching included, costs a server that nobody floods. The servers take very short turns in a changing
// order, so that whatever else the machine is doing slows them alike.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { plot } from '../runtime-plot.js';
import { LABELS, launch, type Launched } from './launch.js';
import { head, Load, ORDINARY } from './load.js';

const MODES = ['stock', 'watch', 'guard'] as const;
const LAUNCHES = 3;
const [WARM_UP_ROUNDS, ROUNDS] = [30, 30];
const [CLIENTS, REQUESTS_A_CLIENT] = [32, 8];

type Costs = Record<(typeof MODES)[number], number[]>;

async function askInTurn(socket: Socket): Promise<void> {
  for (let count = 0; count < REQUESTS_A_CLIENT; count++) {
    socket.write(head(ORDINARY));
    const [answer] = (await once(socket, 'data')) as [Buffer];
    if (!answer.includes(' 200 ')) throw new Error('a request failed');
  }
}

async function cpuPerRequest(server: Launched, sockets: Socket[]): Promise<number> {
  const before = await server.cpuMicroseconds();
  await Promise.all(sockets.map(askInTurn));
  return ((await server.cpuMicroseconds()) - before) / (CLIENTS * REQUESTS_A_CLIENT);
}

async function measure(): Promise<Costs> {
  const costs: Costs = { stock: [], watch: [], guard: [] };
  const runs = await Promise.all(
    MODES.map(async (mode) => {
      const server = await launch(mode);
      const load = new Load(server.port);
      return {
        mode,
        server,
        load,
        sockets: Array.from({ length: CLIENTS }, (_, index) => load.open(`127.0.${index}.1`)),
      };
    }),
  );
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    runs.push(...runs.splice(0, 1));
    for (const { mode, server, sockets } of runs) {
      const cost = await cpuPerRequest(server, sockets);
      if (round >= 0) costs[mode].push(cost);
    }
  }
  for (const { server, load } of runs) await load.stop().then(server.stop);
  return costs;
}

const mean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;

export async function overhead(): Promise<string> {
  const launches: Costs[] = [];
  // Launched afresh, because no two processes are optimised quite alike.
  while (launches.length < LAUNCHES) launches.push(await measure());
  console.log(`stock Node: ${mean(launches.flatMap(({ stock }) => stock)).toFixed(0)} µs of CPU time a request`);
  for (const mode of ['watch', 'guard'] as const) {
    const ratios = launches.map((costs) => mean(costs[mode]) / mean(costs.stock));
    console.log(`${LABELS[mode]}: ${mean(ratios).toFixed(3)}x (${ratios.map((ratio) => ratio.toFixed(3)).join(', ')})`);
  }
  const series = (['stock', 'guard'] as const).map((mode) => ({
    label: LABELS[mode],
    points: launches.flatMap((costs) => costs[mode]).map((cost, round): [number, number] => [round + 1, cost]),
  }));
  return plot([{ title: 'No flood', series }], { seconds: LAUNCHES * ROUNDS, across: 'round', up: 'CPU µs a request' });
}
