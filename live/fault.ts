import { existsSync } from 'node:fs';
import { configPlaces, type Config } from '../config/load.js';
import { InputError, NoSourceError } from '../api/errors.js';
import type { Flags } from './settings.js';
import type { Fault } from './messages.js';

/** A mistake is placed in the file that its message names, or else in the configuration. Other errors are ours. */
export function faultOf(error: unknown, target: string, flags: Flags, config: Config): Fault {
  if (!(error instanceof InputError)) throw error;
  const { message } = error;
  if (error instanceof NoSourceError || !existsSync(target)) return { kind: 'no-source', message };
  const candidates = [flags.config || undefined, flags.baseline, config.baseline, ...configPlaces(target)];
  const file = candidates.find((path) => path && message.includes(path) && existsSync(path)) || config.file;
  const line = Number(/ on line (\d+)/.exec(message)?.[1] ?? 1);
  return { kind: 'input', message, at: file === undefined ? undefined : { file, line } };
}
