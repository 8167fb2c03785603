import { ADVISORY_SEVERITIES, type Advisory, type AdvisorySeverity, type Category, type Vector } from './advisory.js';
import type { Store } from './store/store.js';

export interface AdvisoryFilter {
  ehp?: boolean | undefined;
  vector?: Vector | undefined;
  category?: Category | undefined;
  package?: string | undefined;
  /** Any of the advisory's ids. */
  id?: string | undefined;
  year?: number | undefined;
  minSeverity?: AdvisorySeverity | undefined;
  withdrawn?: boolean | undefined;
  /** Also list those that are not about npm packages. */
  allEcosystems?: boolean | undefined;
}

/** Newest first. */
export function listIn(store: Store, filter: AdvisoryFilter): Advisory[] {
  const { ehp, vector, category, id, year, withdrawn, minSeverity, allEcosystems, package: name } = filter;
  const otherEcosystem = allEcosystems || id !== undefined ? undefined : false;
  const packages = name === undefined ? undefined : [name];
  const found = store.find({ ehp, vector, category, id, year, withdrawn, otherEcosystem, packages });
  const rank = (severity?: AdvisorySeverity | null): number => (severity ? ADVISORY_SEVERITIES.indexOf(severity) : -1);
  const newestFirst = (a: Advisory, b: Advisory): number => {
    const [first, second] = [a.published ?? '', b.published ?? ''];
    return (first === second ? a.id < b.id : first > second) ? -1 : 1;
  };
  return found.filter(({ severity }) => rank(severity) >= rank(minSeverity)).sort(newestFirst);
}
