/** Turns what was found in one package into its report. */
import { digest } from '../digest.js';
import type { Activation } from '../evaluate/activation.js';
import { singlesIn } from '../evaluate/constants.js';
import { Obj } from '../evaluate/values.js';
import { accessOfLifeline } from '../flow/context.js';
import { checkOf } from '../flow/inputs.js';
import { closureIn } from '../frameworks/framework.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { drawLifeline } from '../lifelines/vertices.js';
import type { Mark } from '../lifelines/vertices.js';
import { memoized } from '../memoized.js';
import { relativePath } from '../project/disk.js';
import type { SourceModule } from '../project/modules.js';
import type { Project } from '../project/project.js';
import { idOf, placeOf } from '../project/site.js';
import type { Site, Start } from '../project/site.js';
import { isInput } from '../query/detector.js';
import type { Program } from '../query/program.js';
import { atLeast } from '../result.js';
import type { Finding, InputSource, Lifeline as DrawnLifeline, Access } from '../result.js';
import { rootOf } from './causes.js';
import { accessOf, findingOf, likenessOf } from './findings.js';
import type { Group } from './findings.js';
import { ignoresIn } from './package-report.js';
import type { Asked, Candidate, Copy, PackageReport, ReportedLifeline } from './package-report.js';

export const describePackage = (program: Program, groups: Group[], asked: Asked): PackageReport =>
  new Description(program, asked).of(groups);

class Description {
  private readonly project: Project;
  private readonly keys: Map<Lifeline, string>;
  private readonly marks = new Map<string, (Mark & { access: Access })[]>();
  private readonly toUseAStore = new Map<Activation, number>();
  private readonly paths = new Map<string, string>();

  constructor(
    private readonly program: Program,
    private readonly asked: Asked,
  ) {
    this.project = program.project;
    this.keys = new Map(program.lifelines.map((lifeline) => [lifeline, keyOf(lifeline)]));
  }

  of(groups: Group[]): PackageReport {
    const { project, program, asked } = this;
    const candidates = groups
      .filter((group) => isOfConcern(project, group))
      .map((group, index) => this.candidate(group, index));
    const sources = project.modules.sources();
    const commented = new Set([...sources, ...groups.map(([{ stall }]) => stall.site.module)]);
    return {
      name: program.unit.name,
      candidates,
      lifelines: this.lifelines(),
      sources: sources.map(({ path, layout }) => ({
        file: this.pathOf(path),
        lines: layout.lines,
        isOwn: isOwnAndCovered(project, path),
        isVerbatim: project.files.verbatim.has(path),
      })),
      skipped: [...project.skipped]
        .filter(([path]) => !project.isIgnored(path))
        .map(([path, reason]) => ({ file: this.pathOf(path), reason })),
      undecided: Array.from(program.undecided, ([site, reason]) => ({ ...this.startOf(site), reason })),
      ignores: [...commented].flatMap(({ path, layout }) => ignoresIn(this.pathOf(path), layout)),
      copies: asked.deps ? this.copies(sources) : [],
    };
  }

  private candidate(group: Group, index: number): Candidate {
    const [{ stall, ...rating }] = group;
    const mendedAt = rootOf(stall);
    const root = mendedAt ? this.startOf(mendedAt) : { file: this.pathOf(this.program.unit.folder) };
    const candidate = { ...rating, ...this.startOf(stall.site), likeness: likenessOf(group), root };
    if (!atLeast(rating.severity, this.asked.minSeverity)) return candidate;

    for (const one of group) {
      const { site, handler, cause } = one.stall;
      const key = cause && this.keys.get(cause.lifeline);
      const mark = { site, handler, finding: String(index), access: accessOf(one) };
      if (key && !this.marks.get(key)?.push(mark)) this.marks.set(key, [mark]);
    }
    const finding = this.finding(group);
    const check = finding.cost.limitedBy !== undefined && isInput(stall.cause) && checkOf(stall.cause);
    return { ...candidate, ...(check && { check: this.startOf(check) }), finding };
  }

  private finding(group: Group): Finding {
    const finding = findingOf(group, (lifeline) => this.keys.get(lifeline) ?? '');
    const dependency = this.project.installed.dependencyAt([...finding.trace, finding].map(({ file }) => file));
    return {
      ...this.relative(finding),
      trace: finding.trace.map(this.relative),
      related: finding.related.map(this.relative),
      inputs: finding.inputs.map(this.relativeInput),
      ...(dependency && { dependency }),
    };
  }

  private lifelines(): ReportedLifeline[] {
    const reported = new Map<string, ReportedLifeline>();
    for (const [lifeline, key] of this.keys) {
      if (reported.has(key)) continue;
      const isInTarget = passesATarget(this.project, lifeline);
      const drawn = isInTarget || this.marks.has(key) ? this.draw(lifeline, key) : undefined;
      reported.set(key, { key, name: lifeline.name, isInTarget, drawn });
    }
    return [...reported.values()];
  }

  private draw(lifeline: Lifeline, key: string): DrawnLifeline {
    const { name, kind, route, registration } = lifeline;
    const { file, line } = placeOf(registration.site);
    const marks = this.marks.get(key) ?? [];
    const { vertices, edges } = drawLifeline(lifeline, marks);
    for (const vertex of vertices) vertex.file = this.pathOf(vertex.file);
    const exported = lifeline.isInner ? undefined : lifeline.export;
    return {
      id: key,
      name,
      kind,
      access: accessOfLifeline(
        lifeline,
        marks.map(({ access }) => access),
        this.toUseAStore,
      ),
      framework: registration.framework,
      package: this.program.unit.name,
      file: this.pathOf(file),
      line,
      route,
      export: exported && { module: this.pathOf(exported.module.path), steps: exported.steps },
      vertices,
      edges,
    };
  }

  private copies(sources: SourceModule[]): Copy[] {
    const { installed } = this.project;
    const read = new Set(sources.map(({ path }) => installed.folderOf(path)));
    return [...new Set([...read, ...installed.isModelled.keys()])].filter(Boolean).map((folder) => ({
      ...installed.describe(folder),
      folder: this.pathOf(folder),
      isRead: read.has(folder),
      isModelled: installed.isModelled.get(folder) ?? false,
    }));
  }

  private readonly relativeInput = ({ savedAs, ...input }: InputSource): InputSource => ({
    ...input,
    at: this.relative(input.at),
    ...(savedAs && { savedAs: this.relativeInput(savedAs) }),
  });

  private readonly relative = <T extends { file: string }>(item: T): T => ({ ...item, file: this.pathOf(item.file) });

  private startOf(site: Site): Start {
    const { file, line, column } = placeOf(site);
    return { file: this.pathOf(file), line, column };
  }

  private pathOf(absolute: string): string {
    let path = this.paths.get(absolute);
    if (path === undefined) this.paths.set(absolute, (path = relativePath(this.project.root, absolute)));
    return path;
  }
}

/**
 * A shared package's lifeline is seen by each service that reads it, and is one lifeline. So is a route that each round
 * of a loop over unknown settings has added, behind the middleware of ever more rounds.
 */
const keyOf = memoized(({ name, registration, chain }: Lifeline): string => {
  const telling = name.includes('*') ? [registration] : chain;
  return digest(name, idOf(registration.site), [...new Set(handlersIn(telling).map(idOf))]);
}, new WeakMap());

const handlersIn = (chain: readonly Lifeline['registration'][]): Site[] =>
  singlesIn(chain.flatMap(({ items = [] }) => items)).flatMap(
    (item) => (closureIn(item) ?? (item instanceof Obj ? item : undefined))?.site ?? [],
  );

const isOwnAndCovered = (project: Project, path: string): boolean =>
  project.covers(path) && !project.installed.folderOf(path);

/** Whether the finding's path passes through a target. */
function isOfConcern(project: Project, group: Group): boolean {
  const [{ stall }] = group;
  const { path } = stall.site.module;
  if (project.isIgnored(path)) return false;
  return (
    isOwnAndCovered(project, path) ||
    findingOf(group, () => '').related.some(({ file }) => isOwnAndCovered(project, file)) ||
    group.some(({ stall: { cause } }) => {
      const places = cause ? [placeOf(cause.lifeline.registration.site), ...cause.trace()] : [];
      return places.some(({ file }) => project.covers(file));
    })
  );
}

const passesATarget = (project: Project, lifeline: Lifeline): boolean =>
  [lifeline.registration.site, ...handlersIn(lifeline.chain)].some(({ module }) => project.covers(module.path));
