import type { Observed } from '../analyzer/cache/memo.js';
import type { InputSizes } from '../analyzer/flow/inputs.js';
import type { Outline, Package } from '../analyzer/project/survey.js';
import type { Asked, PackageReport } from '../analyzer/report/package-report.js';
import type { Config } from '../config/load.js';

/** All that shapes a package's report, apart from its files. */
export interface Settings extends Asked, Pick<Config, 'rules' | 'sources' | 'sinks' | 'sanitisers' | 'thresholds'> {
  sizes: InputSizes;
}

/** One package to analyse. It is plain data, so that it can go to a thread and its checksum can key a cache. */
export interface Job {
  outline: Outline;
  unit: Package;
  settings: Settings;
}

export interface Outcome extends Omit<Observed<PackageReport>, 'given'> {
  /**
   * Less than `settled` if a regex has no verdict, because recheck gave no answer this time or its answer is still to
   * come; or if only the lifelines that get to an edit were followed again.
   */
  state: 'settled' | 'unanswered' | 'waiting' | 'provisional';
}
