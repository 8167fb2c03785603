/** Puts the findings, lifelines and coverage of every package together, in a fixed order and with relative paths. */
import { byPlace, digest, findingOf } from './findings.js';
import type { Group } from './findings.js';
import { isSilenced, unusedIgnores } from './ignore-comments.js';
import type { Lifeline } from './lifelines/lifeline.js';
import { drawLifeline } from './lifelines/vertices.js';
import type { Mark } from './lifelines/vertices.js';
import { placeOf } from './places.js';
import type { Program } from './program.js';
import { byText, relativePath } from './project/disk.js';
import type { Project } from './project/project.js';
import { atLeast } from './result.js';
import type { Coverage, Finding, InstalledCopy, Level, Lifeline as ReportedLifeline, ScanResult } from './result.js';
import { rankOf } from './severity.js';

/** What the result is to hold. */
export interface Asked {
  minSeverity: Level;
  deps?: boolean;
  unusedIgnores?: boolean;
  /** Rules that are switched off. */
  off?: string[];
}

export function buildResult(project: Project, programs: Program[], groups: Group[], asked: Asked): ScanResult {
  const { minSeverity } = asked;
  const ids = identify(programs);
  const idOf = (lifeline: Lifeline): string => ids.get(lifeline) ?? '';
  const relative = <T extends { file: string }>(item: T): T => ({
    ...item,
    file: relativePath(project.root, item.file),
  });

  const concerning = groups
    .map((group) => ({ group, finding: findingOf(group, idOf) }))
    .filter(({ group, finding }) => !project.isIgnored(finding.file) && passesThroughTarget(project, group, finding))
    .sort((a, b) => byPlace(a.finding, b.finding));
  const twins = new Map<string, number>();
  for (const { finding } of concerning) {
    const key = digest(finding.fingerprint, relativePath(project.root, finding.file));
    twins.set(key, (twins.get(key) ?? 0) + 1);
    finding.fingerprint = digest(key, twins.get(key));
  }
  const severe = concerning.filter(({ finding }) => atLeast(finding.severity, minSeverity));
  const shown = severe.filter(({ finding }) => !isSilenced(project, finding));

  const marks = new Map<string, Mark[]>();
  for (const { group, finding } of shown)
    for (const { stall } of group) {
      const id = stall.cause && idOf(stall.cause.lifeline);
      if (id) marks.set(id, [...(marks.get(id) ?? []), { ...stall, fingerprint: finding.fingerprint }]);
    }
  const lifelines = programs
    .flatMap((program) => program.lifelines.map((lifeline) => ({ lifeline, program })))
    .filter(({ lifeline }) => marks.has(idOf(lifeline)) || isConcerned(project, lifeline));
  const described = new Map<string, ReportedLifeline>();
  for (const { lifeline, program } of lifelines) {
    const id = idOf(lifeline);
    if (described.has(id)) continue;
    const { name, kind, route, registration } = lifeline;
    const { file, line } = relative(placeOf(registration.site));
    const { vertices, edges } = drawLifeline(lifeline, marks.get(id) ?? []);
    const exported = registration.export;
    described.set(id, {
      id,
      name,
      kind,
      framework: registration.framework,
      package: program.linked.linker.unit.name,
      file,
      line,
      route,
      export: exported && { module: relativePath(project.root, exported.module.path), steps: exported.steps },
      vertices: vertices.map(relative),
      edges,
    });
  }

  const findings = shown
    .map(({ finding }) => ({
      ...relative(finding),
      trace: finding.trace.map(relative),
      related: finding.related.map(relative),
      inputs: finding.inputs.map((input) => ({ ...input, at: relative(input.at) })),
      ...dependencyOf(project, finding),
    }))
    .sort((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const counts = { silenced: severe.length - shown.length, belowSeverity: concerning.length - severe.length };
  return {
    schemaVersion: 1,
    findings,
    lifelines: [...described.values()],
    coverage: { ...coverageOf(project, programs), ...counts, ...(asked.deps && { dependencies: copiesRead(project) }) },
    ...(asked.unusedIgnores && {
      unusedIgnores: unusedIgnores(
        project,
        concerning.map(({ finding }) => finding),
        asked.off,
      ).map(relative),
    }),
  };
}

/**
 * An id outlives edits: it is made of the package, the name, and the order among namesakes.
 * A shared package's lifeline is seen by each service that links it, and is one lifeline.
 */
function identify(programs: Program[]): Map<Lifeline, string> {
  const ids = new Map<Lifeline, string>();
  const byPlace = new Map<string, string>();
  const namesakes = new Map<string, number>();
  for (const { lifelines, linked } of programs)
    for (const lifeline of lifelines) {
      const { file, line, column } = placeOf(lifeline.registration.site);
      const chain = lifeline.handlers.map(({ frames }) =>
        frames.map(({ module, functionId }) => [module.path, functionId]),
      );
      const place = digest(lifeline.name, file, line, column, chain);
      let id = byPlace.get(place);
      if (!id) {
        const key = digest(linked.linker.unit.name, lifeline.name);
        namesakes.set(key, (namesakes.get(key) ?? 0) + 1);
        byPlace.set(place, (id = digest(key, namesakes.get(key))));
      }
      ids.set(lifeline, id);
    }
  return ids;
}

const passesThroughTarget = (project: Project, group: Group, finding: Finding): boolean =>
  [finding, ...finding.related].some(({ file }) => project.covers(file) && !project.installed.folderOf(file)) ||
  group.some(({ stall: { cause } }) => {
    const places = cause ? [placeOf(cause.lifeline.registration.site), ...cause.trace()] : [];
    return places.some(({ file }) => project.covers(file));
  });

const isConcerned = (project: Project, { registration, handlers }: Lifeline): boolean =>
  [registration.site.frame, ...handlers.flatMap(({ frames }) => frames)].some(({ module }) =>
    project.covers(module.path),
  );

function dependencyOf({ installed }: Project, finding: Finding): Pick<Finding, 'dependency'> {
  const dependency = installed.dependencyAt([...finding.trace, finding].map(({ file }) => file));
  return dependency ? { dependency } : {};
}

function copiesRead({ installed, modules, root }: Project): InstalledCopy[] {
  const folders = new Set(modules.sources().map(({ path }) => installed.folderOf(path)));
  const idle = [...installed.isModelled].flatMap(([folder, isModelled]) => (isModelled ? [] : folder));
  const useOf = (folder: string): Pick<InstalledCopy, 'use'> =>
    installed.isModelled.get(folder) ? { use: 'partly-modelled' } : folders.has(folder) ? {} : { use: 'not-called' };
  return [...new Set([...folders, ...idle])]
    .filter(Boolean)
    .map((folder) => ({ ...installed.describe(folder), folder: relativePath(root, folder), ...useOf(folder) }))
    .sort((a, b) => byText(a.name, b.name) || byText(a.folder, b.folder));
}

function coverageOf(project: Project, programs: Program[]): Omit<Coverage, 'silenced' | 'belowSeverity'> {
  const sources = project.modules.sources();
  const read = new Set(sources.map(({ path }) => path));
  const undecided = programs
    .flatMap((program) => program.undecided)
    .map(({ site, reason }) => ({ ...placeOf(site), reason }))
    .sort(byPlace)
    .map(({ file, line, reason }) => ({ file: relativePath(project.root, file), line, reason }));
  return {
    files: sources.length,
    lines: sources.reduce(
      (sum, { layout, text }) => sum + layout.lineStarts.filter((start) => start < text.length).length,
      0,
    ),
    skipped: [...project.skipped]
      .filter(([path]) => !project.isIgnored(path))
      .map(([path, reason]) => ({ file: relativePath(project.root, path), reason }))
      .sort((a, b) => byText(a.file, b.file)),
    undecided: [...new Map(undecided.map((entry) => [JSON.stringify(entry), entry])).values()],
    leftOut: project.packages
      .flatMap(({ files }) => files)
      .filter((file) => !read.has(file) && !project.skipped.has(file)).length,
  };
}
