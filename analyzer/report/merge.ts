/** Puts the reports of every package together, in a fixed order. It changes none of them: they are used again. */
import { digest } from '../digest.js';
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
import type { Asked, Candidate, Copy, PackageReport } from './package-report.js';

type Ids = Map<string, string>;

export function mergeReports(survey: Survey, reports: PackageReport[], asked: Asked): ScanResult {
  const ids = identify(reports);
  const candidates = reports.flatMap((report) => report.candidates);
  const groups = groupByPlace(candidates, placeKey).sort(([a], [b]) => byPlace(a, b));
  const twins = new Map<string, number>();
  const causes = new Map<string, string>();
  const findings = groups.flatMap((group) => {
    const key = digest(group[0].likeness, group[0].file);
    twins.set(key, (twins.get(key) ?? 0) + 1);
    const finding = findingOf(group, ids, digest(key, twins.get(key)));
    if (!finding) return [];
    const cause = causes.get(group[0].root) ?? finding.fingerprint;
    causes.set(group[0].root, cause);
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
    ...(asked.unusedIgnores && { unusedIgnores: unusedIgnores(reports, all) }),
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
  const lifelines = new Map<string, Lifeline>();
  for (const { key, drawn } of reports.flatMap((report) => report.lifelines)) {
    const first = lifelines.get(key);
    // Of the packages that share a lifeline, the one that finds the most on it draws it.
    if (drawn && (!first || countMarks(drawn) > countMarks(first)))
      lifelines.set(key, first ? { ...drawn, package: first.package } : drawn);
  }
  return Array.from(lifelines, ([key, lifeline]) => {
    const id = ids.get(key) ?? '';
    const fingerprintAt = (place: string): string | [] => {
      const finding = findingsAt.get(place);
      return finding?.lifelineIds.includes(id) ? finding.fingerprint : [];
    };
    const marked = (vertex: Vertex): Vertex =>
      vertex.findings.length > 0 ? { ...vertex, findings: vertex.findings.flatMap(fingerprintAt) } : vertex;
    return { ...lifeline, id, vertices: lifeline.vertices.map(marked) };
  });
}

function coverageOf(survey: Survey, reports: PackageReport[]): Omit<Coverage, 'silenced' | 'belowSeverity'> {
  const read = new Map(reports.flatMap(({ sources }) => sources));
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

function unusedIgnores(reports: PackageReport[], candidates: Candidate[]): UnusedIgnore[] {
  const found = new Set(candidates.map(({ file, line, rule }) => `${file}:${line}:${rule}`));
  return distinct(reports.flatMap(({ ignores }) => ignores))
    .filter(({ file, target, rule }) => !found.has(`${file}:${target}:${rule}`))
    .map(({ file, line, rule }) => ({ file, line, rule }))
    .sort((a, b) => byText(a.file, b.file));
}
