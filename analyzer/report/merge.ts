/** Puts the reports of every package together, in a fixed order. It changes none of them: they are used again. */
import { digest } from '../digest.js';
import { at } from '../ir.js';
import { byText, relativePath } from '../project/disk.js';
import type { Survey } from '../project/survey.js';
import { atLeast, mostOpen } from '../result.js';
import type {
  Coverage,
  Finding,
  InputSource,
  InstalledCopy,
  Lifeline,
  ScanResult,
  UnusedIgnore,
  Vertex,
} from '../result.js';
import { rankOf } from '../severity.js';
import { byPlace } from '../project/site.js';
import { distinct, groupByPlace, MAX_INPUTS, placeKey } from './package-report.js';
import type { Asked, Candidate, Copy, Ignore, PackageReport } from './package-report.js';

type Ids = Map<string, string>;

const ignoreKey = ({ file, line, rule }: UnusedIgnore): string => `${file}:${line}:${rule}`;

export function mergeReports(survey: Survey, reports: PackageReport[], asked: Asked): ScanResult {
  const ids = identify(reports);
  const candidates = reports.flatMap((report) => report.candidates);
  const groups = groupByPlace(candidates, placeKey).sort(([a], [b]) => byPlace(a, b));
  const ignores = distinct(reports.flatMap((report) => report.ignores));
  const silenced = new Set(ignores.map((ignore) => ignoreKey({ ...ignore, line: ignore.target })));
  const twins = new Map<string, number>();
  const causes = new Map<string, string>();
  const findings = groups.flatMap((group) => {
    const key = digest(group[0].likeness, group[0].file);
    twins.set(key, (twins.get(key) ?? 0) + 1);
    const finding = findingOf(group, ids, digest(key, twins.get(key)));
    if (!finding || silenced.has(ignoreKey(finding))) return [];
    const root = JSON.stringify(group[0].root);
    const cause = causes.get(root) ?? finding.fingerprint;
    causes.set(root, cause);
    return { ...finding, cause };
  });

  const all = groups.map(([worst]) => worst);
  const severe = all.filter(({ severity }) => atLeast(severity, asked.minSeverity));
  return {
    schemaVersion: 1,
    findings: findings.sort((a, b) => rankOf(b.severity) - rankOf(a.severity)),
    lifelines: lifelinesOf(reports, ids, new Map(findings.map((finding) => [placeKey(finding), finding]))),
    coverage: {
      ...coverageOf(survey, reports),
      silenced: severe.length - findings.length,
      belowSeverity: all.length - severe.length,
      ...(asked.deps && { dependencies: copiesOf(reports) }),
    },
    ...(asked.unusedIgnores && { unusedIgnores: unusedAmong(ignores, reports, all, asked) }),
  };
}

/** An id outlives edits: it is made of the package, the name, and the order among namesakes. */
function identify(reports: PackageReport[]): Ids {
  const ids: Ids = new Map();
  const namesakes = new Map<string, number>();
  for (const report of reports)
    for (const { key, name } of report.lifelines) {
      if (ids.has(key)) continue;
      const family = digest(report.name, name);
      namesakes.set(family, (namesakes.get(family) ?? 0) + 1);
      ids.set(key, digest(family, namesakes.get(family)));
    }
  return ids;
}

/** The worst of the group describes the finding, and all of it say what reaches there. */
function findingOf(group: Candidate[], ids: Ids, fingerprint: string): Finding | undefined {
  const worst = group[0]?.finding;
  if (!worst) return undefined;
  const parts = group.flatMap(({ finding }) => finding ?? []);
  const idOf = (key: string): string => ids.get(key) ?? '';
  const withIds = ({ readBy, savedAs, ...input }: InputSource): InputSource => ({
    ...input,
    lifelineId: idOf(input.lifelineId),
    ...(readBy && { readBy: readBy.map(idOf) }),
    ...(savedAs && { savedAs: withIds(savedAs) }),
  });
  const names = new Map(
    parts.flatMap(({ lifelineIds, lifelines }) => lifelineIds.map((key, at) => [idOf(key), lifelines[at] ?? ''])),
  );
  const inputs = distinct(parts.flatMap((part) => part.inputs)).slice(0, MAX_INPUTS);
  return {
    ...worst,
    access: mostOpen(parts.map(({ access }) => access)),
    fingerprint,
    lifelines: [...names.values()],
    lifelineIds: [...names.keys()],
    related: distinct(parts.flatMap(({ related }) => related)),
    inputs: inputs.map(withIds),
  };
}

const countMarks = ({ vertices }: Lifeline): number => vertices.reduce((sum, { findings }) => sum + findings.length, 0);

function lifelinesOf(reports: PackageReport[], ids: Ids, findingsAt: Map<string, Finding>): Lifeline[] {
  const shown = new Map<string, Lifeline>();
  for (const { lifelines, candidates } of reports)
    for (const { key, drawn, isInTarget } of lifelines) {
      if (!drawn) continue;
      const id = ids.get(key) ?? '';
      const fingerprintOf = (index: string): string | [] => {
        const finding = findingsAt.get(placeKey(at(candidates, Number(index))));
        return finding?.lifelineIds.includes(id) ? finding.fingerprint : [];
      };
      const marked = (vertex: Vertex): Vertex =>
        vertex.findings.length > 0 ? { ...vertex, findings: vertex.findings.flatMap(fingerprintOf) } : vertex;
      const first = shown.get(key);
      const lifeline = { ...drawn, id, package: (first ?? drawn).package, vertices: drawn.vertices.map(marked) };
      // Of the packages that share a lifeline, the one that finds the most on it draws it.
      const isBest = first ? countMarks(lifeline) > countMarks(first) : isInTarget || countMarks(lifeline) > 0;
      if (isBest) shown.set(key, lifeline);
    }
  return [...shown.values()];
}

function coverageOf(survey: Survey, reports: PackageReport[]): Omit<Coverage, 'silenced' | 'belowSeverity'> {
  const read = new Map(reports.flatMap(({ sources }) => sources.map(({ file, lines }) => [file, lines])));
  const skipped = new Map([survey, ...reports].flatMap((one) => one.skipped).map((entry) => [entry.file, entry]));
  const undecided = reports.flatMap((report) => report.undecided).sort(byPlace);
  const listed = survey.packages.flatMap(({ files }) => files).map((path) => relativePath(survey.outline.root, path));
  const leftOut = listed.filter((file) => !read.has(file) && !skipped.has(file));
  return {
    files: read.size,
    lines: [...read.values()].reduce((sum, lines) => sum + lines, 0),
    skipped: [...skipped.values()].sort((a, b) => byText(a.file, b.file)),
    undecided: distinct(undecided.map(({ file, line, reason }) => ({ file, line, reason }))),
    leftOut: leftOut.length,
    ...(leftOut.length > 0 && { leftOutIn: foldersOf(leftOut, [...read.keys()]) }),
  };
}

function foldersOf(leftOut: string[], read: string[]): Coverage['leftOutIn'] {
  const around = (file: string): string[] =>
    file.split('/').map((_, depth, parts) => parts.slice(0, depth).join('/') || '.');
  const entered = new Set(read.flatMap(around));
  const counts = new Map<string, number>();
  for (const folders of leftOut.map(around)) {
    const folder = folders.find((one) => !entered.has(one)) ?? folders.at(-1) ?? '.';
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  return Array.from(counts, ([folder, files]) => ({ folder, files })).sort(
    (a, b) => b.files - a.files || byText(a.folder, b.folder),
  );
}

function copiesOf(reports: PackageReport[]): InstalledCopy[] {
  const copies = new Map<string, Copy>();
  for (const copy of reports.flatMap((report) => report.copies)) {
    const { isRead, isModelled } = copies.get(copy.folder) ?? copy;
    copies.set(copy.folder, { ...copy, isRead: isRead || copy.isRead, isModelled: isModelled || copy.isModelled });
  }
  return [...copies.values()]
    .filter(({ isRead, isModelled }) => isRead || !isModelled)
    .map(({ isRead, isModelled, ...copy }): InstalledCopy => {
      const use = isModelled ? 'partly-modelled' : isRead ? undefined : 'not-called';
      return { ...copy, ...(use && { use }) };
    })
    .sort((a, b) => byText(a.name, b.name) || byText(a.folder, b.folder));
}

/** Nothing is known of a rule that is off, so its comments are left alone. */
function unusedAmong(
  ignores: Ignore[],
  reports: PackageReport[],
  candidates: Candidate[],
  { off }: Asked,
): UnusedIgnore[] {
  const found = new Set(candidates.map(ignoreKey));
  const own = new Set(reports.flatMap(({ sources }) => sources.filter(({ isOwn }) => isOwn).map(({ file }) => file)));
  return ignores
    .filter(({ file, rule }) => own.has(file) && !off?.includes(rule))
    .filter((ignore) => !found.has(ignoreKey({ ...ignore, line: ignore.target })))
    .map(({ file, line, rule }) => ({ file, line, rule }))
    .sort((a, b) => byText(a.file, b.file));
}
