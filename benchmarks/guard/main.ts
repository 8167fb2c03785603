// The guard beside stock Node, on loopback. Linux only, for its many loopback addresses.
// Usage: npm run bench:guard -- NAME [PLOT.svg]
import { writeFileSync } from 'node:fs';
import { flood } from './flood.js';
import { offloaded } from './offloaded.js';
import { overhead } from './overhead.js';
import { slowConnections, slowHttpTest } from './slow-connections.js';

/** Each prints its figures, and returns its plot. */
const BENCHMARKS: Record<string, () => Promise<string>> = {
  flood,
  slow: slowConnections,
  slowhttptest: slowHttpTest,
  offload: offloaded,
  overhead,
};

const [name = '', plotFile] = process.argv.slice(2);
const benchmark = BENCHMARKS[name];
if (!benchmark) {
  console.error(`Name a benchmark: ${Object.keys(BENCHMARKS).join(', ')}`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}`);
const svg = await benchmark();
if (plotFile) writeFileSync(plotFile, svg);
