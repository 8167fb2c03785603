import semver from 'semver';
import { z } from 'zod';
import type { Affected, SourceRecord } from '../advisory.js';
import { affecting, joinByPackage, spanToRange, toVersion, type Span } from '../ranges.js';
import { cwesIn, instant, list, name, severity, text } from './fields.js';

const EVENTS = ['introduced', 'fixed', 'last_affected', 'limit'] as const;
const version = z.string().optional();
const event = z.object({ introduced: version, fixed: version, last_affected: version, limit: version });
type Event = z.output<typeof event>;

const entry = z.object({
  package: z.object({ ecosystem: text, name }).nullish(),
  ranges: list(z.object({ type: text, events: list(event) })),
  versions: list(z.string()),
  database_specific: z.object({ last_known_affected_version_range: text }).nullish().catch(null),
});

export const osv = z
  .object({
    id: name,
    aliases: list(name),
    summary: text,
    details: text,
    published: instant,
    modified: instant,
    withdrawn: text,
    affected: list(entry),
    database_specific: z.object({ cwe_ids: z.unknown().optional(), severity: severity.catch(null) }).nullish(),
  })
  .transform((record): SourceRecord => {
    const affected = joinByPackage(record.affected.flatMap(affectedOnNpm));
    return {
      source: 'osv',
      id: record.id,
      aliases: record.aliases,
      title: record.summary,
      details: record.details,
      url: null,
      severity: record.database_specific?.severity ?? null,
      cwes: cwesIn(record.database_specific?.cwe_ids),
      published: record.published,
      modified: record.modified,
      withdrawn: record.withdrawn !== '',
      affected,
      otherEcosystem: affected.length === 0 && record.affected.some((other) => other.package),
    };
  });

function affectedOnNpm({
  package: subject,
  ranges,
  versions,
  database_specific: more,
}: z.output<typeof entry>): Affected[] {
  if (subject?.ecosystem.toLowerCase() !== 'npm') return [];
  const timelines = ranges.filter((range) => range.type !== 'GIT').map((range) => range.events);
  const spans = timelines.flatMap(spansOf);
  const end = endOf(more?.last_known_affected_version_range ?? '');
  const stretches = [
    ...spans.map((span) => spanToRange(isOpen(span) ? { ...span, ...end } : span)),
    ...versions.map(toVersion),
  ];
  const fixes = [...timelines.flat().map(({ fixed }) => fixed), spans.some(isOpen) ? end.before : undefined];
  return [affecting(subject.name, stretches, fixes)];
}

const isOpen = ({ before, through }: Span): boolean => before === undefined && through === undefined;

/** GitHub leaves a range open where no fix is on npm, and says beside it where the fault ends: `< 2.0.0` or `<= 1.9.3`. */
function endOf(lastKnown: string): Span {
  const [, inclusive, written = ''] = /<(=?) ?(\S+)$/.exec(lastKnown.trim().slice(-100)) ?? [];
  const version = toVersion(written);
  return version === null ? {} : inclusive ? { through: version } : { before: version };
}

/** Sorts the events by version, then pairs each start with the next end. */
function spansOf(events: Event[]): Span[] {
  const points: { kind: (typeof EVENTS)[number]; at: string; written?: string }[] = [];
  for (const each of events) {
    for (const kind of EVENTS) {
      const written = each[kind];
      const at = written === '0' ? '0.0.0-0' : written && toVersion(written);
      if (at) points.push({ kind, at, written });
    }
  }
  points.sort((a, b) => semver.compare(a.at, b.at) || ORDER_AT_ONE_VERSION[a.kind] - ORDER_AT_ONE_VERSION[b.kind]);
  // A version counts if it lies below any limit, so only the highest matters.
  const limit = events.some((each) => each.limit === '*') ? undefined : points.findLast(({ kind }) => kind === 'limit');

  const spans: Span[] = [];
  let from: string | undefined;
  for (const point of points) {
    if (point.kind === 'introduced') from ??= point.written;
    else if (from !== undefined && (point.kind !== 'limit' || point === limit)) {
      spans.push(point.kind === 'last_affected' ? { from, through: point.at } : { from, before: point.at });
      from = undefined;
    }
    if (point === limit) break;
  }
  return from === undefined ? spans : [...spans, { from }];
}

/** An exclusive end closes the span before it; an inclusive one may close a span of that one version. */
const ORDER_AT_ONE_VERSION = { fixed: 0, limit: 1, introduced: 2, last_affected: 3 };
