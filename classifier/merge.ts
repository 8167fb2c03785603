/** Makes one advisory of all the records that share an id. The result does not depend on their order. */
import type { Advisory, Affected, SourceName, SourceRecord } from './advisory.js';
import { classify } from './classify/classify.js';
import { mentionsIn } from './classify/mentions.js';
import { groupBy } from './group-by.js';
import { joinByPackage } from './ranges.js';

/** Lower is believed first. Audit replies have ranges that were merged too widely; CVEs name products, not packages. */
const RANK: Record<SourceName, number> = {
  osv: 0,
  github: 0,
  'security-wg': 1,
  'npm-audit': 2,
  'yarn-audit': 2,
  cve: 3,
  nvd: 4,
};

/** The kinds of id that people know best come first. */
const ID_KINDS = [/^GHSA-/, /^MAL-/, /^CVE-/, /^(?!NPM-)/, /^/];

const LONGEST_DERIVED_TITLE = 140;

export type Records = [SourceRecord, ...SourceRecord[]];

export const idsOf = (record: SourceRecord): string[] => [record.id, ...record.aliases];

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Splits records into the groups that their ids connect: aliases are symmetric and transitive. */
export function connectedGroups(records: SourceRecord[]): Records[] {
  const mentions = records.flatMap((record) => idsOf(record).map((id) => ({ id, record })));
  const mentionsById = groupBy(mentions, ({ id }) => id);
  const unplaced = new Set(records);
  const groups: Records[] = [];
  for (const first of unplaced) {
    const group: Records = [first];
    unplaced.delete(first);
    for (const member of group) {
      for (const id of idsOf(member)) {
        for (const { record } of mentionsById.get(id) ?? []) if (unplaced.delete(record)) group.push(record);
        mentionsById.delete(id);
      }
    }
    groups.push(group);
  }
  return groups;
}

export function merge(group: Records): Advisory {
  const records = group.toSorted(byAuthority);
  const standing = standingRecords(records);
  const believed = standing.length > 0 ? standing : records;
  const first = <Key extends keyof SourceRecord>(key: Key): SourceRecord[Key] | undefined =>
    believed.find((record) => record[key])?.[key];
  const dates = (key: 'published' | 'modified'): string[] => records.flatMap((record) => record[key] ?? []).sort();

  const id = bestId(believed);
  const cwes = [...new Set(believed.flatMap((record) => record.cwes))];
  const affected = affectedBy(believed);
  const title = first('title') ?? '';
  const details = first('details') ?? '';
  const aliases = [...new Set(records.flatMap(idsOf))].filter((alias) => alias !== id).sort();
  const verdict = classify({ ids: [id, ...aliases], title, details, cwes });
  const packages = affected.map((entry) => entry.package);
  return {
    id,
    aliases,
    title: title || titleFrom(details),
    url: pageOf(id) ?? first('url') ?? null,
    severity: first('severity') ?? null,
    cwes,
    published: dates('published')[0] ?? null,
    modified: dates('modified').at(-1) ?? null,
    withdrawn: standing.length === 0,
    affected,
    otherEcosystem: affected.length === 0 && believed.some((record) => record.otherEcosystem),
    sources: [...new Set(records.map((record) => record.source))].sort(),
    ...verdict,
    mentions: verdict.ehp ? mentionsIn(title, details, packages) : { names: [], fixes: [] },
  };
}

function byAuthority(a: SourceRecord, b: SourceRecord): number {
  return (
    RANK[a.source] - RANK[b.source] ||
    compareText(a.id, b.id) ||
    compareText(b.modified ?? '', a.modified ?? '') ||
    compareText(a.source, b.source)
  );
}

/** Some feeds drop the field and keep GitHub's notice. */
function isWithdrawn({ withdrawn, title, details }: SourceRecord): boolean {
  return (
    withdrawn ||
    /^\W{0,3}(withdrawn|duplicate advisory)\b/i.test(title) ||
    /^\W{0,5}(withdrawn\b|duplicate advisory\b|(this advisory|cve) (has been|was|is) withdrawn\b)/i.test(details)
  );
}

/**
 * The records that are not withdrawn. The newest word on an id holds, and so does the best source's: a stale audit
 * reply does not revive an advisory, and a withdrawn duplicate does not take the original with it.
 */
function standingRecords(records: SourceRecord[]): SourceRecord[] {
  const copiesById = groupBy(records, (record) => record.id);
  const standing = [...copiesById.values()].filter(([best]) => !isWithdrawn(best)).flat();
  const bestRank = ([best]: SourceRecord[]): number | undefined => best && RANK[best.source];
  return bestRank(standing) === bestRank(records) ? standing : [];
}

function bestId(records: SourceRecord[]): string {
  // A mere serial number gives way to an alias.
  const ids = records.flatMap((record) => (/^(NPM|NSWG)-/.test(record.id) ? idsOf(record) : [record.id]));
  const kind = ID_KINDS.find((each) => ids.some((id) => each.test(id)));
  return ids.find((id) => kind?.test(id)) ?? '';
}

/** For each package, the versions from the best-ranked records that give any. */
function affectedBy(records: SourceRecord[]): Affected[] {
  if (records.length === 1) return records.flatMap((record) => record.affected);
  const aboutPackages = records.filter((record) => RANK[record.source] < RANK.cve);
  const named = new Set(aboutPackages.flatMap((record) => record.affected.map((entry) => entry.package)));
  const claims = records
    .flatMap((record) => record.affected.map((entry) => ({ record, entry })))
    .filter(({ entry }) => aboutPackages.length === 0 || named.has(entry.package));

  const kept = [...groupBy(claims, ({ entry }) => entry.package).values()].flatMap((all) => {
    const versioned = all.filter(({ entry }) => entry.range !== null);
    const [best] = versioned;
    if (!best) return all;
    const equals = versioned.filter(({ record }) => RANK[record.source] === RANK[best.record.source]);
    return [...groupBy(equals, ({ record }) => record.id).values()].map(([newest]) => newest);
  });
  return joinByPackage(kept.map(({ entry }) => entry));
}

function titleFrom(details: string): string {
  const start = details
    .slice(0, 4 * LONGEST_DERIVED_TITLE)
    .replace(/^#+ .*/gm, '')
    .replace(/\s+/g, ' ')
    .trim();
  return start.length > LONGEST_DERIVED_TITLE ? `${start.slice(0, LONGEST_DERIVED_TITLE - 1)}…` : start;
}

function pageOf(id: string): string | undefined {
  if (/^GHSA(-\w{4}){3}$/.test(id)) return `https://github.com/advisories/${id}`;
  if (/^CVE-\d+-\d+$/.test(id)) return `https://www.cve.org/CVERecord?id=${id}`;
  return /^MAL-\d+-\d+$/.test(id) ? `https://osv.dev/vulnerability/${id}` : undefined;
}
