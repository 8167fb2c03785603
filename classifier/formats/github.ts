import { z } from 'zod';
import type { SourceRecord } from '../advisory.js';
import { affecting, joinByPackage, toRange } from '../ranges.js';
import { cwesIn, instant, list, name, severity, text, webAddress } from './fields.js';

const MALWARE_CWE = 'CWE-506';

const vulnerability = z.object({
  package: z.object({ ecosystem: text, name: name.nullish() }).nullish(),
  vulnerable_version_range: text,
  first_patched_version: z.union([text, z.object({ identifier: text }).transform(({ identifier }) => identifier)]),
});

/** One element of the reply to `GET /advisories`. */
export const github = z
  .object({
    ghsa_id: name,
    cve_id: name.nullish(),
    identifiers: list(z.object({ value: name })),
    type: text,
    html_url: webAddress,
    summary: text,
    description: text,
    severity,
    cwes: list(z.object({ cwe_id: text })),
    published_at: instant,
    updated_at: instant,
    withdrawn_at: text,
    vulnerabilities: list(vulnerability),
  })
  .transform((record): SourceRecord => {
    const affected = record.vulnerabilities.flatMap((each) =>
      each.package?.name && each.package.ecosystem === 'npm'
        ? [affecting(each.package.name, [toRange(each.vulnerable_version_range)], [each.first_patched_version])]
        : [],
    );
    return {
      source: 'github',
      id: record.ghsa_id,
      aliases: [...record.identifiers.map(({ value }) => value), ...(record.cve_id ? [record.cve_id] : [])],
      title: record.summary,
      details: record.description,
      url: record.html_url,
      severity: record.severity,
      cwes: cwesIn([record.cwes.map((cwe) => cwe.cwe_id), record.type === 'malware' && MALWARE_CWE]),
      published: record.published_at,
      modified: record.updated_at,
      withdrawn: record.withdrawn_at !== '',
      affected: joinByPackage(affected),
      otherEcosystem: affected.length === 0 && record.vulnerabilities.some((other) => other.package),
    };
  });
