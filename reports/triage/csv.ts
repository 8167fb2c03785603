import type { TriageResult } from '../../classifier/triage/result.js';
import { csv } from '../advisories/csv.js';

/** A row for each installed copy under each malware or EHP advisory that is not ignored. */
export function triageCsv({ malicious, advisories }: TriageResult): string {
  const rows = [...malicious, ...advisories].flatMap((advisory) =>
    advisory.installs.map((install) => ({ advisory, install })),
  );
  return csv(rows, {
    id: ({ advisory }) => advisory.id,
    aliases: ({ advisory }) => advisory.aliases.join(' '),
    package: ({ install }) => install.package,
    version: ({ install }) => install.version,
    fixedIn: ({ install }) => install.fixedIn,
    reach: ({ install }) => install.reach,
    lifelines: ({ install }) => [...new Set(install.findings.flatMap((finding) => finding.lifelines))].join(', '),
    chains: ({ install }) => install.chains.map((names) => names.join('>')).join(' '),
    category: ({ advisory }) => advisory.category,
    vector: ({ advisory }) => advisory.vector,
    severity: ({ advisory }) => advisory.severity,
    title: ({ advisory }) => advisory.title,
    url: ({ advisory }) => advisory.url,
  });
}
