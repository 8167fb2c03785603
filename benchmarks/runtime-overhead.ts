// What the patch costs a healthy server. Usage: npm run bench:runtime -- [LAUNCHES] [express|fastify]
// The modes take very short turns in a changing order, so that whatever else the machine does slows them alike. A
// second stock server is the control: its distance from 1.00x is the noise.
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import autocannon from 'autocannon';
import { launch, type Launched, type Mode } from './runtime-launch.js';

type Framework = keyof typeof REQUESTS_A_TURN;

const COLUMNS: [label: string, mode: Mode][] = [
  ['stock', 'stock'],
  ['control', 'stock'],
  ['watching', 'watching'],
  ['enforcing', 'enforcing'],
];
const REQUESTS_A_TURN = { express: 160, fastify: 480 };
const ROUNDS = { warmUp: 50, measured: 50 };
/** For the server to answer the requests that are on their way when a turn ends. */
const DRAIN_MS = 2;

/** Load that can be switched off and on without closing its connections. */
class Load {
  readonly #clients: { conn?: Socket }[] = [];
  readonly #cannon: autocannon.Instance;
  #answers = 0;
  #onAnswer?: () => void;

  constructor(private readonly server: Launched) {
    const setupClient = (client: object): void => void this.#clients.push(client);
    const options = { url: `${server.origin}/users/42`, connections: 16, duration: 3600, timeout: 3600, setupClient };
    this.#cannon = autocannon(options, () => undefined).on('response', (_, status) => {
      if (status !== 200) throw new Error(`a request was answered with ${status}`);
      this.#answers++;
      this.#onAnswer?.();
    });
    this.#switch('pause');
  }

  /** The server's CPU time a request, in microseconds. */
  async turn(requests: number): Promise<number> {
    const before = await this.server.cpuMicroseconds();
    this.#answers = 0;
    this.#switch('resume');
    await new Promise<void>((done) => (this.#onAnswer = () => this.#answers >= requests && done()));
    this.#switch('pause');
    await sleep(DRAIN_MS);
    return ((await this.server.cpuMicroseconds()) - before) / this.#answers;
  }

  stop(): void {
    this.#cannon.stop();
    this.server.stop();
  }

  #switch(to: 'pause' | 'resume'): void {
    for (const { conn } of this.#clients) conn?.[to]();
  }
}

/** Each column's mean cost. The servers are launched afresh, because no two processes are optimised quite alike. */
async function costsOf(framework: Framework): Promise<number[]> {
  const loads = await Promise.all(COLUMNS.map(async ([, mode]) => new Load(await launch(framework, mode))));
  const costs = loads.map(() => 0);
  for (let round = 0; round < ROUNDS.warmUp + ROUNDS.measured; round++)
    for (const turn of loads.keys()) {
      const column = (round + turn) % loads.length;
      const cost = await (loads[column] as Load).turn(REQUESTS_A_TURN[framework]);
      if (round >= ROUNDS.warmUp) costs[column] = (costs[column] ?? 0) + cost / ROUNDS.measured;
    }
  for (const load of loads) load.stop();
  return costs;
}

/** The first column in microseconds, and the others as ratios to it. */
function row(title: string, runs: number[][]): string {
  const cells = COLUMNS.map(([label], column) => {
    const values = runs.map((costs) => (costs[column] ?? NaN) / (column === 0 ? 1 : (costs[0] ?? NaN)));
    const mean = values.reduce((a, b) => a + b) / values.length;
    return `${label} ${column === 0 ? `${mean.toFixed(0)} µs` : `${mean.toFixed(2)}x`}`;
  });
  return [title.padEnd(16), ...cells].join('   ');
}

const launches = Number(process.argv[2] ?? 3);
const frameworks = (Object.keys(REQUESTS_A_TURN) as Framework[]).filter((name) => name === (process.argv[3] ?? name));

console.log(`Node ${process.versions.node}: the server's CPU time a request`);
for (const framework of frameworks) {
  const runs: number[][] = [];
  while (runs.length < launches) {
    runs.push(await costsOf(framework));
    console.log(row(`${framework} ${runs.length}`, runs.slice(-1)));
  }
  console.log(row(`${framework}, mean`, runs));
}
