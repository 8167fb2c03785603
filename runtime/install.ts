import { syncBuiltinESMExports } from 'node:module';
import { followRequests } from './context.js';
import { markInstalled } from './installed.js';
import { setDefaultLimit } from './limits.js';
import { reportTo } from './reporter.js';
import type { Settings } from './settings.js';
import { runStretch } from './stretch.js';
import { watchBlockingCalls } from './watch/blocking-calls.js';
import { watchLoop } from './watch/loop.js';
import { watchPoolCalls } from './watch/pool-calls.js';
import { watchPool } from './watch/pool.js';

export function install(settings: Settings): void {
  markInstalled({ withTimeout: runStretch });
  setDefaultLimit(settings.timeoutMs);
  reportTo(settings);
  followRequests();
  watchLoop(settings);
  watchPool(settings);
  watchBlockingCalls();
  watchPoolCalls();
  syncBuiltinESMExports();
}
