import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SettingsError } from '../../runtime/settings.js';

export interface RunOptions {
  timeout?: string;
  enforce?: boolean;
  guard?: boolean;
  guardOptions?: string;
  format?: string;
  output?: string;
}

const PATCH_FLAGS = Reflect.get(process.features, 'require_module')
  ? ['--require', fileURLToPath(new URL('../../runtime/preload.js', import.meta.url))]
  : ['--import', new URL('../../runtime/register.js', import.meta.url).href];
const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'] as const;

/** Runs the script in a child on the patched Node, and ends as the child does. */
export async function run(script: string, args: string[], options: RunOptions): Promise<void> {
  requireScript(script);
  const child = spawn(process.execPath, [...PATCH_FLAGS, '--', script, ...args], {
    stdio: 'inherit',
    env: { ...process.env, ...environmentFor(options) },
  });
  for (const signal of FORWARDED_SIGNALS) {
    // A terminal sends Ctrl-C to the child as well, and to many servers a second one means "do not clean up".
    process.on(signal, () => (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal));
  }
  const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
  process.exitCode = code ?? 128 + constants.signals[signal];
}

function requireScript(script: string): void {
  try {
    createRequire(import.meta.url).resolve(resolve(script));
  } catch {
    throw new SettingsError(`cannot find the script ${script}: name a file, as you would after "node"`);
  }
}

/** A flag that is not given leaves its variable as the user set it. */
function environmentFor({ timeout, enforce, guard, guardOptions, format, output }: RunOptions): NodeJS.ProcessEnv {
  return {
    ...(timeout !== undefined && { EHP_SCAN_TIMEOUT: timeout }),
    ...(enforce && { EHP_SCAN_ENFORCE: '1' }),
    ...(guard && { EHP_SCAN_GUARD: '1' }),
    ...(guardOptions && { EHP_SCAN_GUARD_OPTIONS: /^\s*\{/.test(guardOptions) ? guardOptions : resolve(guardOptions) }),
    ...(format && { EHP_SCAN_FORMAT: format }),
    ...(output && { EHP_SCAN_OUTPUT: resolve(output) }),
  };
}
