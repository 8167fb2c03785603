import fs from 'node:fs';

export interface Settings {
  timeoutMs: number;
  enforce: boolean;
  guard: boolean;
  /** JSON, or the path of a file of it. */
  guardOptions?: string;
  format: 'pretty' | 'json';
  /** Whether events give a request's URL as it was sent, and not its route. */
  fullUrls: boolean;
  /** Whether a stall's stack is read again and again, to tell where its time goes. */
  samples: boolean;
  /** The descriptor that events are written to. */
  output: number;
  /** Where the totals for the Prometheus endpoint go, if there is one. */
  metricsFolder?: string;
}

/** A fault in the runtime's settings. Its message names the cause. */
export class SettingsError extends Error {
  override name = 'InputError';
}

const STDERR = 2;
const SHORTEST_TIMEOUT_MS = 10;
const LONGEST_TIMEOUT_MS = 86_400_000;

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const guardOptions = env.EHP_SCAN_GUARD_OPTIONS || undefined;
  return {
    timeoutMs: parseTimeout(env.EHP_SCAN_TIMEOUT ?? '1000'),
    enforce: isOn(env, 'EHP_SCAN_ENFORCE'),
    guard: env.EHP_SCAN_GUARD ? isOn(env, 'EHP_SCAN_GUARD') : guardOptions !== undefined,
    guardOptions,
    format: choice(env, 'EHP_SCAN_FORMAT', ['pretty', 'json']),
    fullUrls: isOn(env, 'EHP_SCAN_FULL_URLS'),
    samples: !env.EHP_SCAN_SAMPLES || isOn(env, 'EHP_SCAN_SAMPLES'),
    output: openOutput(env),
  };
}

function parseTimeout(text: string): number {
  const ms = Number(text);
  if (Number.isInteger(ms) && ms >= SHORTEST_TIMEOUT_MS && ms <= LONGEST_TIMEOUT_MS) return ms;
  throw new SettingsError(
    `the timeout must be a whole number of milliseconds from ${SHORTEST_TIMEOUT_MS} to ${LONGEST_TIMEOUT_MS}, not "${text}"`,
  );
}

function isOn(env: NodeJS.ProcessEnv, name: string): boolean {
  return ['1', 'true'].includes(choice(env, name, ['0', '1', 'false', 'true']));
}

/** The first choice is the default. */
function choice<const T extends string>(env: NodeJS.ProcessEnv, name: string, choices: [T, ...T[]]): T {
  const chosen = env[name] ? choices.find((value) => value === env[name]) : choices[0];
  if (chosen === undefined) throw new SettingsError(`${name} must be one of ${choices.join(', ')}, not "${env[name]}"`);
  return chosen;
}

function openOutput(env: NodeJS.ProcessEnv): number {
  const target = env.EHP_SCAN_OUTPUT;
  if (!target) return STDERR;
  try {
    if (!/^\d+$/.test(target)) return fs.openSync(target, 'a');
    const descriptor = Number(target);
    fs.fstatSync(descriptor);
    // In a child process the same number is some other file, such as its IPC channel.
    if (descriptor > STDERR) delete env.EHP_SCAN_OUTPUT;
    return descriptor;
  } catch (error) {
    throw new SettingsError(`cannot write events to ${target}: ${(error as Error).message}`);
  }
}
