import { executionAsyncResource } from 'node:async_hooks';
import { syncBuiltinESMExports } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { alwaysStore, followRequests } from './context.js';
import { installedRuntime, markInstalled } from './installed.js';
import { patchLaunchedPrograms } from './launchers.js';
import { setDefaultLimit } from './limits.js';
import { watchListening } from './listening.js';
import { openMetrics } from './metrics/endpoint.js';
import { feedOpenTelemetry } from './metrics/open-telemetry.js';
import { disguiseFunctionText } from './patch.js';
import { isReplacement, takeLegacy } from './replace/handover.js';
import { reportTo } from './reporter.js';
import { learnRoutes, showFullUrls } from './routes.js';
import { readSettings, SettingsError, type Settings } from './settings.js';
import { showStacksAsWritten } from './stacks/as-written.js';
import { runStretch } from './stretch.js';
import { setInterval } from './time.js';
import { watchBlockingCalls } from './watch/blocking-calls.js';
import { countRequest, economiseWhenBusy } from './watch/economy.js';
import { beat, watchLoop } from './watch/loop.js';
import { watchPoolCalls } from './watch/pool-calls.js';
import { poolSweeper } from './watch/pool.js';
import { periodOf } from './watch/protocol.js';

export type Enforcer = typeof import('./enforce/enforce.js');
export type Guard = typeof import('./guard/guard.js');

/** The settings to patch this thread with, unless it needs no patch. Wrong ones end the process. */
export function settingsToInstall(): Settings | undefined {
  // Workers inherit the flag, but they are where long work belongs.
  if (!isMainThread || installedRuntime()) return undefined;
  return orExit(() => ({ ...readSettings(process.env), metricsFolder: openMetrics(process.env) }));
}

function orExit<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    console.error(`ehp-scan: ${error.message}`);
    process.exit(2);
  }
}

/** The caller loads the enforcer and the guard before anything is patched: they keep the originals that they need. */
export function install(settings: Settings, enforcer: Enforcer | undefined, guard: Guard | undefined): void {
  markInstalled({
    withTimeout: (ms, work) => (enforcer ? enforcer.withBudget(ms, () => runStretch(ms, work)) : runStretch(ms, work)),
    defences: guard,
  });
  setDefaultLimit(settings.timeoutMs);
  reportTo(settings);
  feedOpenTelemetry();
  pinTickShape();
  takeLegacy();
  watchListening();
  patchLaunchedPrograms();
  learnRoutes();
  showFullUrls(settings.fullUrls);
  followRequests((exchange) => (countRequest(), enforcer?.admit(exchange) ?? true));
  if (settings.guard) orExit(() => guard?.guardServers(settings));
  // The process before may have been replaced only because it could not name a request.
  if (isReplacement()) alwaysStore();
  else if (!enforcer) economiseWhenBusy();
  watchLoop(settings);
  const sweepPool = poolSweeper(settings);
  setInterval(() => (beat(), sweepPool()), periodOf(settings)).unref();
  showStacksAsWritten();
  disguiseFunctionText();
  enforcer?.enforce();
  watchBlockingCalls();
  watchPoolCalls();
  enforcer?.watchEffects();
  syncBuiltinESMExports();
}

const pinned: object[] = [];

/**
 * If a full collection finds no tick object alive, V8 forgets their shape and `process.nextTick` stays slow for good:
 * a fifth of a small request's time. Loading the runtime makes such a collection likely, so one is kept.
 */
function pinTickShape(): void {
  process.nextTick(() => pinned.push(executionAsyncResource()));
}
