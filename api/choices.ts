/** What a scan is asked, settled in one way for the command and the editor, so that the two agree. */
import type { Access, Level } from '../analyzer/result.js';
import type { Config } from '../config/load.js';
import { minSeverityOf } from '../scheduler/request.js';
import type { ScanOptions } from '../scheduler/scan.js';
import type { ConfirmOptions } from './confirm.js';

/** What may be set on the command line or in a config file alike. */
export interface Choices {
  minSeverity: Level;
  minConfidence: Level;
  failOn: Level | 'never';
  failFor?: Access;
  requireCoverage: boolean;
  deps: boolean;
  storedSize?: number;
  baseline?: string;
  confirm?: ConfirmOptions;
}

const DEFAULTS: Omit<Choices, 'minSeverity'> = {
  minConfidence: 'medium',
  failOn: 'high',
  requireCoverage: false,
  deps: false,
};

/** What the user gave outranks the config, and the config the defaults. */
export function choose<Given extends Partial<Choices>>(given: Given, config: Partial<Choices>): Choices & Given {
  const chosen = { ...config, ...given };
  return { ...DEFAULTS, minSeverity: minSeverityOf(chosen), ...chosen };
}

/** What of the choices the analysis needs. */
export function scanOptionsOf(
  { minSeverity, cache, deps, storedSize }: Choices & Pick<ScanOptions, 'cache'>,
  config: Config,
): ScanOptions {
  return { config, minSeverity, cache, deps, storedSize };
}
