export type { Progress } from '../analyzer/analyze.js';
export { InputError } from '../analyzer/errors.js';
export type * from '../analyzer/result.js';
export { applyBaseline, updateBaseline, type BaselineScope } from '../baseline/baseline.js';
export { readBaseline, writeBaseline, type Baseline } from '../baseline/file.js';
export { confirm, type ConfirmOptions } from './confirm.js';
export { markSeen } from './seen.js';
export { formatReport, type ReportOptions } from './report.js';
export type { Format } from '../reports/format-names.js';
export { scan, type Scan, type ScanOptions } from '../scheduler/scan.js';
export { loadConfig, type Config, type ConfigOptions } from '../config/load.js';
export { openTargets, type OpenTargets, type Target } from '../corpus/targets.js';
export { guides } from '../rules/index.js';
export type { RuleGuide } from '../rules/guide.js';
export { advisoryStats, importAdvisories, listAdvisories, syncAdvisories } from './advisories.js';
export type { AdvisoryFilter } from '../classifier/list.js';
export type { ImportOptions, SyncOptions } from './advisories.js';
export type { DatabaseOptions } from '../classifier/store/open.js';
export { triage, type TriageOptions } from './triage.js';
export type { Advisory, Affected, Category, Evidence, Vector } from '../classifier/advisory.js';
export type { ImportCounts, SkippedRecord } from '../classifier/import.js';
export type { AdvisoryStats } from '../classifier/stats.js';
export type {
  CallChain,
  Effort,
  Ignore,
  Install,
  Reach,
  TriagedAdvisory,
  TriageResult,
  Upgrade,
} from '../classifier/triage/result.js';
export { corpusEntries, corpusStats, runCorpus, runCorpusWorker } from './corpus.js';
export type { CorpusRunOptions, CorpusWorkerOptions } from '../corpus/options.js';
export type { AdvisoryMatch, CorpusCounts, CorpusEntry, CorpusFinding, CorpusStats } from '../corpus/survey/result.js';
export type { Failure as CorpusFailure, Outcome as CorpusOutcome } from '../corpus/survey/result.js';
