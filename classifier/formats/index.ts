/** Tells the formats apart by content, and takes the records out of their envelopes. */
import type { z } from 'zod';
import type { SourceRecord } from '../advisory.js';
import { briefAudit, fullAudit, securityWg, yarnAudit } from './audit.js';
import { cve, nvd } from './cve.js';
import { github } from './github.js';
import { osv } from './osv.js';

export type JsonPath = (string | number)[];
type JsonObject = Record<string, unknown>;

/** What was found at one place in a JSON value. */
export type Reading = { path: JsonPath } & ({ record: SourceRecord } | { problem: string });

/** Each format, with the fields that give it away. The first match wins. */
const FORMATS: { label: string; schema: z.ZodType<SourceRecord>; all: string[]; any?: string[] }[] = [
  { label: 'GitHub advisory', schema: github, all: ['ghsa_id'] },
  { label: 'CVE record', schema: cve, all: ['cveMetadata'] },
  { label: 'NVD record', schema: nvd, all: ['id'], any: ['descriptions', 'lastModified', 'vulnStatus'] },
  { label: 'security-wg record', schema: securityWg, all: ['module_name'], any: ['publish_date', 'created_at'] },
  { label: 'audit entry', schema: fullAudit, all: ['module_name'] },
  { label: 'audit entry', schema: briefAudit, all: ['source', 'range'] },
  { label: 'Yarn audit entry', schema: yarnAudit, all: ['value', 'children'] },
  { label: 'OSV record', schema: osv, all: [], any: ['modified', 'affected', 'summary', 'details', 'schema_version'] },
];

/** Real envelopes nest less deeply: pages, a page's list, an entry, its record. */
const DEEPEST_RECORD = 6;

const isObject = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;
const membersOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);

export function* readingsOf(value: unknown, path: JsonPath = []): Generator<Reading> {
  if (!isObject(value) || path.length > DEEPEST_RECORD) return yield { path, problem: 'not an advisory' };

  const contents = contentsOf(value);
  if (contents) {
    for (const [steps, inner] of contents) yield* readingsOf(inner, [...path, ...steps]);
    return;
  }

  const has = (field: string): boolean => field in value;
  const format = FORMATS.find(({ all, any }) => all.every(has) && (any?.some(has) ?? true));
  if (!format) return yield { path, problem: complaintIn(value) ?? 'not an advisory in any known format' };

  const { data: record, error } = format.schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  yield record
    ? { path, record }
    : { path, problem: `broken ${format.label}: ${issue?.path.join('.')}: ${issue?.message}` };
}

/** What an envelope holds, each with the steps to it; undefined for anything that is no envelope. */
function contentsOf(value: JsonObject): [JsonPath, unknown][] | undefined {
  if (Array.isArray(value)) return value.map((item, index) => [[index], item]);
  if ('id' in value || 'ghsa_id' in value) return undefined;

  if ('auditReportVersion' in value) {
    return membersOf(value.vulnerabilities).flatMap(([name, entry]) =>
      membersOf(isObject(entry) && entry.via)
        // A string names the dependency through which another entry's advisory arrives.
        .filter(([, via]) => typeof via !== 'string')
        .map(([index, via]): [JsonPath, unknown] => [['vulnerabilities', name, 'via', Number(index)], via]),
    );
  }
  if (isObject(value.advisories) && !Array.isArray(value.advisories)) {
    return membersOf(value.advisories).map(([id, entry]) => [['advisories', id], entry]);
  }
  for (const field of ['vulnerabilities', 'vulns', 'cve_items']) {
    if (Array.isArray(value[field])) return [[[field], value[field]]];
  }
  if (isObject(value.cve) && !Array.isArray(value.cve)) return [[['cve'], value.cve]];

  // Yarn mixes its progress, its summary and notices of deprecation in with the advisories.
  if (typeof value.type === 'string' && value.type !== 'error' && 'data' in value) {
    return value.type === 'auditAdvisory' ? [[['data', 'advisory'], isObject(value.data) && value.data.advisory]] : [];
  }
  if (isObject(value.children) && JSON.stringify(value.children.ID ?? '').includes('(deprecation)')) return [];

  return bulkReply(value);
}

/** The registry's own reply, which lists advisories under each package's name. */
function bulkReply(value: JsonObject): [JsonPath, unknown][] | undefined {
  const isEntry = (entry: unknown): boolean => isObject(entry) && 'vulnerable_versions' in entry;
  if (!Object.values(value).some((entries) => Array.isArray(entries) && entries.some(isEntry))) return undefined;
  return membersOf(value).flatMap(([name, entries]) =>
    membersOf(entries).map(([index, entry]): [JsonPath, unknown] => [
      [name, Number(index)],
      isObject(entry) && { ...entry, name, source: entry.id, range: entry.vulnerable_versions },
    ]),
  );
}

/** A failed audit or request also prints JSON. */
function complaintIn({ error, message, type, data }: JsonObject): string | undefined {
  const complaint = (isObject(error) && (error.summary || error.message)) || message || (type === 'error' && data);
  return typeof complaint === 'string' ? `an error message, not an advisory: ${complaint.slice(0, 200)}` : undefined;
}
