// The experiment of the Node.cure paper: a file server under steady load is poisoned once.
// Usage: npm run bench:recovery -- [PLOT.svg]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import autocannon from 'autocannon';
import { launch, type Mode } from './runtime-launch.js';
import { plot, type Panel } from './runtime-plot.js';

const WARM_UP_SECONDS = 3;
const SECONDS = 8;
const POISONED_AT = 3;
const BUCKET_SECONDS = 0.25;

const POISONS = {
  'One slow-regex request': [`/${'a/'.repeat(60)}`],
  'Four reads of a FIFO': Array<string>(4).fill('/fifo.txt'),
};

const folder = mkdtempSync(join(tmpdir(), 'ehp-recovery-'));
writeFileSync(join(folder, 'page.txt'), 'x'.repeat(4096));
execFileSync('mkfifo', [join(folder, 'fifo.txt')]);

/** Good answers a second, bucket by bucket. */
async function throughput(mode: Mode, poison: string[]): Promise<number[]> {
  const server = await launch('files', mode, folder);
  const load = { url: `${server.origin}/page.txt`, connections: 32 };
  await autocannon({ ...load, duration: WARM_UP_SECONDS });

  const buckets = Array<number>(SECONDS / BUCKET_SECONDS).fill(0);
  const start = performance.now();
  // On stock Node these are never answered, and fail when the server is stopped.
  setTimeout(() => poison.forEach((path) => fetch(server.origin + path).catch(() => {})), POISONED_AT * 1000);
  await new Promise((done) =>
    autocannon({ ...load, duration: SECONDS }, done).on('response', (_, status) => {
      const index = Math.floor((performance.now() - start) / 1000 / BUCKET_SECONDS);
      if (status === 200 && index < buckets.length) buckets[index] = (buckets[index] ?? 0) + 1 / BUCKET_SECONDS;
    }),
  );
  server.stop();
  return buckets;
}

const mean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;

try {
  const panels: Panel[] = [];
  for (const [title, poison] of Object.entries(POISONS)) {
    const panel: Panel = { title, series: [] };
    for (const [mode, label] of [
      ['stock', 'stock Node'],
      ['enforcing', '--enforce'],
    ] as const) {
      const buckets = await throughput(mode, poison);
      const before = mean(buckets.slice(0, POISONED_AT / BUCKET_SECONDS));
      const after = mean(buckets.slice(-POISONED_AT / BUCKET_SECONDS));
      console.log(
        `${title}, ${label}: ${Math.round(before)} a second before, ${Math.round((100 * after) / before)}% of that after`,
      );
      panel.series.push({ label, points: buckets.map((value, index) => [(index + 0.5) * BUCKET_SECONDS, value]) });
    }
    panels.push(panel);
  }
  if (process.argv[2])
    writeFileSync(process.argv[2], plot(panels, { seconds: SECONDS, markAt: POISONED_AT, mark: 'poisoned' }));
} finally {
  rmSync(folder, { recursive: true });
}
