/** Turns options and a configuration into what the engine is asked. */
import { dirname } from 'node:path';
import type { Scope } from '../analyzer/project/survey.js';
import { checkedTarget, commonFolder } from '../analyzer/project/targets.js';
import type { Level } from '../analyzer/result.js';
import type { Config } from '../config/load.js';
import type { ScanOptions } from './scan.js';
import type { Settings } from './job.js';

const LIBRARY_ARGUMENT_BYTES = 2 ** 20;

export function scopeOf(paths: string[], { file, ignore = [], entryPoints = [] }: Config): Scope {
  const targets = paths.map(checkedTarget);
  const root = commonFolder(targets);
  return { targets, root, ignored: { base: file ? dirname(file) : root, globs: ignore }, entryPoints };
}

/** Whoever fails the run on low findings means to see them. */
export const minSeverityOf = ({ minSeverity, failOn }: Pick<Config, 'minSeverity' | 'failOn'>): Level =>
  minSeverity ?? (failOn === 'low' ? 'low' : 'medium');

export function settingsOf(options: ScanOptions, config: Config): Settings {
  const { rules, sources, sinks, sanitisers, thresholds, inputSizes } = config;
  return {
    minSeverity: options.minSeverity ?? minSeverityOf(config),
    deps: options.deps ?? config.deps ?? false,
    unusedIgnores: options.unusedIgnores ?? false,
    off: Object.keys(rules ?? {}).filter((id) => rules?.[id] === 'off'),
    sizes: { argument: LIBRARY_ARGUMENT_BYTES, ...inputSizes, stored: options.storedSize ?? inputSizes?.stored },
    ...{ rules, sources, sinks, sanitisers, thresholds },
  };
}
