// Sixteen clients keep a JSON route full. Then a route with an exponential regex gets 100 poisoned requests a second.
import { setTimeout as sleep } from 'node:timers/promises';
import { plot, type Panel } from '../runtime-plot.js';
import { LABELS, launch } from './launch.js';
import { between, curve, Load, ORDINARY, quantile, type Answer } from './load.js';

const [WARM_AT, FLOOD_AT, END] = [3, 8, 13];
const CLIENTS = 16;
const POISON = `/tags/${'a'.repeat(40)}!`;
const POISON_EVERY_MS = 10;

export async function offloaded(): Promise<string> {
  const series: Panel['series'] = [];
  for (const mode of ['stock', 'offload'] as const) {
    const server = await launch(mode);
    const load = new Load(server.port);
    const others: Answer[] = [];
    for (let client = 1; client <= CLIENTS; client++) load.stream(`127.0.0.${client}`, ORDINARY, others);
    await sleep(FLOOD_AT * 1000);
    load.every(POISON_EVERY_MS, () => void load.once('127.0.0.200', POISON, END * 1000));
    await sleep((END - FLOOD_AT) * 1000);
    await load.stop();
    server.stop();

    // A stuck server is sent nothing more, so its few waiting requests stand for all that would have been sent.
    const longestWait = Math.max(...others.filter(({ status }) => status === 0).map(({ ms }) => ms));
    const slowest = (from: number, to: number): number => {
      const times = between(others, from, to).map(({ ms }) => ms);
      return times.length > 0 ? quantile(times, 0.99) : longestWait;
    };
    const [before, during] = [slowest(WARM_AT, FLOOD_AT), slowest(FLOOD_AT + 0.1, END)];
    const figures = `${before.toFixed(1)} ms before, ${during.toFixed(1)} ms during (${(during / before).toFixed(2)}x)`;
    console.log(`${LABELS[mode]}: the other route's 99th percentile is ${figures}`);
    series.push({ label: LABELS[mode], points: curve({ from: WARM_AT, to: END, step: 0.5 }, slowest) });
  }
  const ceiling = 1.5 * Math.max(...(series[1]?.points ?? []).map(([, ms]) => ms));
  return plot(
    [
      { title: 'The other route', series },
      { title: 'The same, enlarged', series, ceiling },
    ],
    { seconds: END - WARM_AT, markAt: FLOOD_AT - WARM_AT, mark: 'flood starts', up: '99th percentile, ms' },
  );
}
