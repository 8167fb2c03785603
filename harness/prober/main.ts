// The prober: a process of its own, because it must be inside the sandbox to share a loopback with the target.
// It reads a plan, and prints an answer for each case. It ends, with its target, when its stdin is closed.
import { readFileSync } from 'node:fs';
import type { Answer, Plan } from '../plan.js';
import { build } from './build.js';
import { serveNames } from './name-server.js';
import type { StartFailure } from './target.js';
import { Trial } from './trial.js';

const plan = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as Plan;
const failedLaunches = new Map<string, StartFailure[]>();
let trial: Trial | undefined;

process.on('exit', () => trial?.stop());
process.on('SIGTERM', () => process.exit(1));
process.stdin.on('close', () => process.exit()).resume();

if (plan.servesNames) await serveNames();
const reason = plan.build === undefined ? undefined : await build(plan.build, plan);
for (const [index, item] of plan.cases.entries()) {
  trial = new Trial(item, plan, failedLaunches);
  const confirmation = reason === undefined ? await trial.run() : { status: 'unsupported' as const, reason };
  console.log(JSON.stringify({ index, confirmation } satisfies Answer));
}
process.stdin.destroy();
