/** The audit replies of npm, pnpm and Yarn, and the Node security working group's records, from which they descend. */
import { z } from 'zod';
import type { AdvisorySeverity, Affected, SourceRecord } from '../advisory.js';
import { affecting, exclusiveEnds, lowestVersions, toRange } from '../ranges.js';
import { cwesIn, ghsaIn, instant, list, name, severity, text, webAddress } from './fields.js';

const serial = z.union([z.number(), name]);
const cwes = z.unknown().optional().transform(cwesIn);

/** npm numbers each range of an advisory apart. */
const auditId = (id: number | string): string => (/^\d+$/.test(String(id)) ? `NPM-${id}` : String(id));

function affectedVersions(packageName: string, vulnerable: string, patched = ''): Affected[] {
  const range = toRange(vulnerable);
  return [affecting(packageName, [range], patched ? lowestVersions(toRange(patched)) : exclusiveEnds(range))];
}

const moduleAdvisory = z.object({
  id: serial,
  title: text,
  overview: text,
  module_name: name,
  cves: list(name),
  vulnerable_versions: text,
  patched_versions: text,
});

function describeModule(
  record: z.output<typeof moduleAdvisory>,
): Pick<SourceRecord, 'title' | 'details' | 'affected' | 'otherEcosystem'> {
  return {
    title: record.title,
    details: record.overview,
    affected: affectedVersions(record.module_name, record.vulnerable_versions, record.patched_versions),
    otherEcosystem: false,
  };
}

/** npm 6, pnpm, and Yarn up to 3. */
export const fullAudit = moduleAdvisory
  .extend({
    github_advisory_id: text,
    url: webAddress,
    severity,
    cwe: cwes,
    created: instant,
    updated: instant,
    deleted: z.unknown().optional(),
  })
  .transform((record): SourceRecord => ({
    ...describeModule(record),
    source: 'npm-audit',
    id: auditId(record.id),
    aliases: [...ghsaIn(`${record.github_advisory_id} ${record.url}`), ...record.cves],
    url: record.url,
    severity: record.severity,
    cwes: record.cwe,
    published: record.created,
    modified: record.updated,
    withdrawn: Boolean(record.deleted),
  }));

export const securityWg = moduleAdvisory
  .extend({ publish_date: instant, created_at: instant, updated_at: instant, cvss_score: z.number().nullish() })
  .transform((record): SourceRecord => ({
    ...describeModule(record),
    source: 'security-wg',
    id: `NSWG-ECO-${record.id}`,
    aliases: record.cves,
    url: null,
    severity: severityOfScore(record.cvss_score ?? 0),
    cwes: [],
    published: record.publish_date ?? record.created_at,
    modified: record.updated_at,
    withdrawn: false,
  }));

/** CVSS 3's scale. Zero stands for unscored. */
function severityOfScore(score: number): AdvisorySeverity | null {
  if (score >= 7) return score >= 9 ? 'critical' : 'high';
  if (score > 0) return score >= 4 ? 'medium' : 'low';
  return null;
}

/** npm 7 and later, which give no description, date or fixed version. */
export const briefAudit = z
  .object({ source: serial, name, title: text, url: webAddress, severity, cwe: cwes, range: text })
  .transform((record): SourceRecord => ({
    source: 'npm-audit',
    id: auditId(record.source),
    aliases: ghsaIn(record.url ?? ''),
    title: record.title,
    details: '',
    url: record.url,
    severity: record.severity,
    cwes: record.cwe,
    published: null,
    modified: null,
    withdrawn: false,
    affected: affectedVersions(record.name, record.range),
    otherEcosystem: false,
  }));

/** Yarn 4 prints the same as a tree, without the CWEs. */
export const yarnAudit = z
  .object({
    value: name,
    children: z.object({ ID: serial, Issue: text, URL: text, Severity: text, 'Vulnerable Versions': text }),
  })
  .transform(({ value, children }): SourceRecord => {
    const { ID: source, Issue: title, URL: url, Severity: level, 'Vulnerable Versions': range } = children;
    return { ...briefAudit.parse({ source, name: value, title, url, severity: level, range }), source: 'yarn-audit' };
  });
