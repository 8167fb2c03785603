import type { TriageResult } from '../../classifier/triage/result.js';
import { csv } from '../advisories/csv.js';
import { stepFor } from './upgrades.js';
import { lifelinesOf } from './wording.js';

/** A row for each installed copy under each malware or EHP advisory that is not ignored. */
export function triageCsv(result: TriageResult): string {
  const { malicious, advisories } = result;
  const rows = [...malicious, ...advisories].flatMap((advisory) =>
    advisory.installs.map((install) => ({
      advisory,
      install,
      step: advisory.ehp ? stepFor(result, install.package) : undefined,
    })),
  );
  return csv(rows, {
    id: ({ advisory }) => advisory.id,
    aliases: ({ advisory }) => advisory.aliases.join(' '),
    package: ({ install }) => install.package,
    version: ({ install }) => install.version,
    fixedIn: ({ install }) => install.fixedIn,
    reach: ({ install }) => install.reach,
    lifelines: ({ install }) => [...new Set(lifelinesOf(install))].join(', '),
    chains: ({ install }) => install.chains.map((names) => names.join('>')).join(' '),
    category: ({ advisory }) => advisory.category,
    vector: ({ advisory }) => advisory.vector,
    severity: ({ advisory }) => advisory.severity,
    title: ({ advisory }) => advisory.title,
    url: ({ advisory }) => advisory.url,
    upgradeTo: ({ step }) => step?.to ?? null,
    effort: ({ step }) => step?.effort ?? null,
    command: ({ step }) => step?.command ?? null,
    match: ({ install }) => install.match ?? null,
  });
}
