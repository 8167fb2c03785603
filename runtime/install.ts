import { syncBuiltinESMExports } from 'node:module';
import { followRequests } from './context.js';
import { markInstalled } from './installed.js';
import { setDefaultLimit } from './limits.js';
import { disguiseFunctionText } from './patch.js';
import { reportTo } from './reporter.js';
import type { Settings } from './settings.js';
import { showStacksAsWritten } from './stacks/as-written.js';
import { runStretch } from './stretch.js';
import { watchBlockingCalls } from './watch/blocking-calls.js';
import { watchLoop } from './watch/loop.js';
import { watchPoolCalls } from './watch/pool-calls.js';
import { watchPool } from './watch/pool.js';

export async function install(settings: Settings): Promise<void> {
  // Loaded before anything is patched: each module keeps the originals that it needs.
  const enforcer = settings.enforce ? await import('./enforce/enforce.js') : undefined;
  markInstalled({
    withTimeout: (ms, work) => (enforcer ? enforcer.withBudget(ms, () => runStretch(ms, work)) : runStretch(ms, work)),
  });
  setDefaultLimit(settings.timeoutMs);
  reportTo(settings);
  followRequests();
  watchLoop(settings);
  watchPool(settings);
  showStacksAsWritten();
  disguiseFunctionText();
  enforcer?.enforce();
  watchBlockingCalls();
  watchPoolCalls();
  syncBuiltinESMExports();
}
