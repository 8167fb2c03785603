export { InputError } from '../analyzer/errors.js';
export type * from '../analyzer/result.js';
export { applyBaseline, updateBaseline, type BaselineScope } from './baseline.js';
export { readBaseline, writeBaseline, type Baseline } from './baseline-file.js';
export { formatReport, type ReportOptions } from './report.js';
export type { Format } from '../reports/format-names.js';
export { scan, type Scan, type ScanOptions } from './scan.js';
export { guides } from '../rules/index.js';
export type { RuleGuide } from '../rules/guide.js';
