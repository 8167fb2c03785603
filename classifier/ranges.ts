import semver from 'semver';
import type { Affected } from './advisory.js';
import { groupBy } from './group-by.js';

const OPTIONS = { includePrerelease: true, loose: true };
const PLAIN_VERSION = /^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})$/;

/** One stretch of versions. A missing end is open. */
export interface Span {
  from?: string | undefined;
  after?: string | undefined;
  through?: string | undefined;
  before?: string | undefined;
}

/** Advisories also write `1.2` and `v3` for a version. */
export function toVersion(text: string): string | null {
  if (PLAIN_VERSION.test(text)) return text;
  return semver.valid(text, OPTIONS) ?? (/^v?\d+(\.\d+)?$/.test(text) ? semver.valid(semver.coerce(text)) : null);
}

/** An npm range from npm's own syntax, or from GitHub's, where a comma means "and". Null if it is neither. */
export function toRange(text: string | null | undefined): string | null {
  const range = text?.replaceAll(',', ' ').replace(/\s+/g, ' ').trim();
  return range && semver.validRange(range, OPTIONS) !== null ? range : null;
}

/** Null if an end is not a version: half a span would match too much. */
export function spanToRange({ from, after, through, before }: Span): string | null {
  const ends = { '>=': from === '0' ? undefined : from, '>': after, '<=': through, '<': before };
  const comparators: string[] = [];
  for (const [operator, end] of Object.entries(ends)) {
    if (end === undefined) continue;
    const version = toVersion(end);
    if (version === null) return null;
    comparators.push(operator + version);
  }
  return comparators.join(' ') || '*';
}

/** Where each stretch of a range starts: the fixes that `>=2.6.9 <3.0.0 || >=3.1.0` of patched versions names. */
export function lowestVersions(range: string | null): string[] {
  return (range?.split('||') ?? []).flatMap((stretch) => semver.minVersion(stretch, { loose: true })?.version ?? []);
}

/** The fixes that a vulnerable range implies: `<4.3.1` names one, `<=4.3.0` does not. */
export function exclusiveEnds(range: string | null): string[] {
  return [...(range ?? '').matchAll(/< ?(\d[^\s|]*)/g)].map(([, version = '']) => version);
}

export function affecting(name: string, ranges: (string | null)[], fixes: (string | null | undefined)[]): Affected {
  const stretches = new Set<string>();
  const versions = new Set<string>();
  // Plain loops, because this runs for every record, and flatMap is slow.
  for (const range of ranges) for (const stretch of range?.split('||') ?? []) stretches.add(stretch.trim());
  for (const version of fixes.map((fix) => fix && toVersion(fix))) if (version) versions.add(version);
  return { package: name, range: [...stretches].join(' || ') || null, fixes: semver.sort([...versions]) };
}

/** One entry a package. */
export function joinByPackage(entries: Affected[]): Affected[] {
  if (entries.length < 2) return entries;
  return [...groupBy(entries, (entry) => entry.package)].map(([name, parts]) =>
    affecting(
      name,
      parts.map((part) => part.range),
      parts.flatMap((part) => part.fixes),
    ),
  );
}

export function affects({ range }: Affected, version: string): boolean {
  return range !== null && semver.satisfies(version, range, OPTIONS);
}

/** The lowest named fix above a version that is not itself affected. */
export function smallestFix(affected: Affected, version: string): string | null {
  return affected.fixes.find((fix) => semver.gt(fix, version, OPTIONS) && !affects(affected, fix)) ?? null;
}
