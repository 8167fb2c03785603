import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { openMetrics } from '../../runtime/metrics/endpoint.js';
import { Supervisor } from '../../runtime/replace/supervisor.js';
import { SettingsError } from '../../runtime/settings.js';

export interface RunOptions {
  timeout?: string;
  enforce?: boolean;
  guard?: boolean;
  guardOptions?: string;
  format?: string;
  output?: string;
  fullUrls?: boolean;
  metrics?: string;
}

const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'] as const;

/** Runs the script in a child on the patched Node, and ends as the last such child does. */
export async function run(script: string, args: string[], options: RunOptions): Promise<void> {
  requireScript(script);
  const env = { ...process.env, ...environmentFor(options) };
  // Here, so that the endpoint and its counts outlast a process that is replaced.
  openMetrics(env);
  const supervisor = new Supervisor([script, ...args], env);
  for (const signal of FORWARDED_SIGNALS) {
    // A terminal sends Ctrl-C to the child as well, and to many servers a second one means "do not clean up".
    process.on(signal, () => supervisor.signal(signal, signal === 'SIGINT' && process.stdin.isTTY));
  }
  process.exitCode = await supervisor.run();
}

function requireScript(script: string): void {
  try {
    createRequire(import.meta.url).resolve(resolve(script));
  } catch {
    throw new SettingsError(`cannot find the script ${script}: name a file, as you would after "node"`);
  }
}

/** A flag that is not given leaves its variable as the user set it. */
function environmentFor(options: RunOptions): NodeJS.ProcessEnv {
  const { timeout, enforce, guard, guardOptions, format, output, fullUrls, metrics } = options;
  return {
    ...(timeout !== undefined && { EHP_SCAN_TIMEOUT: timeout }),
    ...(enforce && { EHP_SCAN_ENFORCE: '1' }),
    ...(guard && { EHP_SCAN_GUARD: '1' }),
    ...(guardOptions && { EHP_SCAN_GUARD_OPTIONS: /^\s*\{/.test(guardOptions) ? guardOptions : resolve(guardOptions) }),
    ...(format && { EHP_SCAN_FORMAT: format }),
    ...(fullUrls && { EHP_SCAN_FULL_URLS: '1' }),
    ...(metrics !== undefined && { EHP_SCAN_METRICS: metrics }),
    ...(output && { EHP_SCAN_OUTPUT: resolve(output) }),
  };
}
