// What the patch costs a healthy server. Usage: npm run bench:runtime -- [LAUNCHES]
// The modes take short turns, so that whatever else the machine is doing slows them alike.
import autocannon from 'autocannon';
import { launch, type Launched, type Mode } from './runtime-launch.js';

const MODES: Mode[] = ['stock', 'watching', 'enforcing'];
const REQUESTS = { express: 1500, fastify: 5000 };
const WARM_UP_FACTOR = 5;
const ROUNDS = 7;
const launches = Number(process.argv[2] ?? 3);

async function cpuPerRequest(server: Launched, amount: number): Promise<number> {
  const before = await server.cpuMicroseconds();
  const result = await autocannon({ url: `${server.origin}/users/42`, amount, connections: 32, sampleInt: 50 });
  if (result['2xx'] !== amount) throw new Error(`only ${result['2xx']} of ${amount} requests succeeded`);
  return ((await server.cpuMicroseconds()) - before) / amount;
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)] ?? NaN;
}

console.log(
  `Node ${process.versions.node}: server CPU time a request, as median (quartiles) of ${launches * ROUNDS} rounds`,
);
for (const name of ['express', 'fastify'] as const) {
  const rounds: number[][] = [];
  for (let count = 0; count < launches; count++) {
    // Launched afresh, because no two processes are optimised quite alike.
    const servers = await Promise.all(MODES.map((mode) => launch(name, mode)));
    for (const server of servers) await cpuPerRequest(server, WARM_UP_FACTOR * REQUESTS[name]);
    for (let round = 0; round < ROUNDS; round++) {
      const costs: number[] = [];
      for (const server of servers) costs.push(await cpuPerRequest(server, REQUESTS[name]));
      rounds.push(costs);
    }
    for (const server of servers) server.stop();
  }
  const columns = MODES.map((mode, index) => {
    const values = rounds.map(([stock = NaN, ...patched]) =>
      index === 0 ? stock : (patched[index - 1] ?? NaN) / stock,
    );
    const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(values, share).toFixed(index === 0 ? 0 : 2));
    return `${mode} ${median}${index === 0 ? ' µs' : 'x'} (${low}–${high})`;
  });
  console.log(`${name}  ${columns.join('   ')}`);
}
