// Sixteen clients keep the server full. Then one more sends a stream of 100 ms requests.
import { setTimeout as sleep } from 'node:timers/promises';
import { plot, type Panel } from '../runtime-plot.js';
import { LABELS, launch } from './launch.js';
import { between, curve, Load, ORDINARY, withStatus, type Answer } from './load.js';

const [WARM_AT, FLOOD_AT, END] = [3, 5, 15];
const CLIENTS = 16;
const FLOOD_CONNECTIONS = 4;
const FLOODS = { '100 ms in the handler': '/slow', '100 ms after an await': '/slow-later' };

export async function flood(): Promise<string> {
  const panels: Panel[] = [];
  for (const [title, path] of Object.entries(FLOODS)) {
    const series: Panel['series'] = [];
    for (const mode of ['stock', 'guard'] as const) {
      const server = await launch(mode);
      const load = new Load(server.port);
      const others: Answer[] = [];
      // All in one subnet, so that taking turns does not help and accounting is measured alone.
      for (let client = 1; client <= CLIENTS; client++) load.stream(`127.0.0.${client}`, ORDINARY, others);
      await sleep(FLOOD_AT * 1000);
      for (let count = 0; count < FLOOD_CONNECTIONS; count++) load.stream('127.0.0.200', path, []);
      await sleep((END - FLOOD_AT) * 1000);
      await load.stop();
      server.stop();

      const rate = (from: number, to: number): number => withStatus(between(others, from, to), 200) / (to - from);
      const [before, during] = [rate(WARM_AT, FLOOD_AT), rate(FLOOD_AT, END)];
      const kept = `${Math.round(before)} a second before, ${((100 * during) / before).toFixed(1)}% of that during`;
      console.log(`${title}, ${LABELS[mode]}: ${kept}; ${withStatus(others, 429)} of the others' requests refused`);
      series.push({ label: LABELS[mode], points: curve({ from: WARM_AT, to: END, step: 0.25 }, rate) });
    }
    panels.push({ title, series });
  }
  const up = "others' requests a second";
  return plot(panels, { seconds: END - WARM_AT, markAt: FLOOD_AT - WARM_AT, mark: 'flood starts', up });
}
