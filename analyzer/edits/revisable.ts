/**
 * A server's evaluation, kept so that an edit costs only the lifelines that get to it. A revised report is provisional:
 * how exactly a costly function is followed depends on what has run before, and so may differ from a whole scan.
 */
import { evaluatePackage, reportOn, stallsIn } from '../analyze.js';
import type { Analysis } from '../analyze.js';
import type { Code, Module } from '../evaluate/code.js';
import type { Evaluation } from '../lifelines/exploration.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Package, Project } from '../project/project.js';
import type { Site } from '../project/site.js';
import { Program } from '../query/program.js';
import type { PackageReport } from '../report/package-report.js';
import { graft } from './graft.js';
import type { Graft } from './graft.js';
import { Ledger } from './ledger.js';

export interface Draft {
  report: PackageReport;
  /** Says that each regex had its verdict, so the rules need not be asked the same again. */
  accept: () => void;
}

interface Change extends Graft {
  module: Module;
}

export class Revisable {
  isRevised = false;
  private explored: Evaluation;
  /** None until the rules have been asked about the whole package. */
  private ledger: Ledger | undefined;
  /** What each draft starts from: the undecided questions of the evaluation, and of the last draft that was accepted. */
  private undecided: Map<Site, string>;
  /** Work that is owed. It is kept here, so that a revision which is cancelled leaves it for the next. */
  private readonly toRun = new Set<Lifeline>();
  private readonly toJudge = { lifelines: new Set<Lifeline>(), functions: new Set<Code['ir']>() };

  constructor(
    readonly project: Project,
    unit: Package,
    analysis: Analysis,
  ) {
    this.explored = evaluatePackage(project, unit, analysis, { isKept: true });
    this.undecided = new Map(this.explored.m.seen.undecided);
  }

  /** A library's time goes on trying all its exports together, which no revision would save. */
  get isWorthKeeping(): boolean {
    return this.explored.lifelines.some(({ kind }) => kind !== 'export');
  }

  /** Takes in the new texts of files. If start-up may now go otherwise, it changes nothing and gives false. */
  take(texts: ReadonlyMap<string, string>): boolean {
    const { m, exploration } = this.explored;
    const changes = [...texts].flatMap(([path, text]) => this.changeOf(path, text) ?? []);
    const codes = new Set(changes.flatMap(({ module, changed }) => changed.map((id) => module.code(id))));
    if (changes.length < texts.size || [...codes].some(({ id, startsUp }) => id === 0 || startsUp)) return false;
    const reaching = exploration.outdate(codes);
    if (!reaching) return false;

    for (const lifeline of reaching) this.toRun.add(lifeline);
    for (const site of this.undecided.keys())
      if ([...codes].some((code) => code.holds(site))) this.undecided.delete(site);
    for (const { module, file, changed } of changes) {
      const { source } = module;
      const known = source.ir.functions.length;
      m.project.modules.revise(source, file);
      for (const id of changed) module.code(id).reload();
      for (const key of file.ir.assigned) m.heap.assigned.add(key);
      for (const [id, ir] of file.ir.functions.entries())
        if (id >= known || changed.includes(id)) this.toJudge.functions.add(ir);
    }
    this.project.files.catchUp(texts.keys());
    this.isRevised ||= texts.size > 0;
    return true;
  }

  async draft(analysis: Analysis): Promise<Draft> {
    const { seen } = this.explored.m;
    seen.undecided.clear();
    for (const [site, reason] of this.undecided) seen.undecided.set(site, reason);
    if (this.isRevised) this.runAgain();

    const { explored, toJudge } = this;
    const whole = new Program(explored, analysis.sizes);
    const ledger = this.ledger ? await this.revised(this.ledger, analysis) : Ledger.of(await stallsIn(whole, analysis));
    return {
      report: reportOn(whole, ledger.stalls, analysis),
      accept: () => {
        [this.ledger, this.undecided] = [ledger, new Map(seen.undecided)];
        toJudge.lifelines.clear();
        toJudge.functions.clear();
      },
    };
  }

  private changeOf(path: string, text: string): Change | undefined {
    const module = this.explored.m.loader.modules.get(path);
    const lowered = module && this.project.modules.lower(path, text);
    return lowered && 'ir' in lowered ? { ...graft(module.source.ir, lowered), module } : undefined;
  }

  /** It can be cancelled only between two lifelines, where the heap is whole. */
  private runAgain(): void {
    const { project, toRun, toJudge } = this;
    const { exploration, byRun, m } = this.explored;
    const { checkpoint } = project;
    project.checkpoint = undefined;
    try {
      for (const lifeline of toRun) {
        checkpoint?.();
        exploration.replace(lifeline);
        toRun.delete(lifeline);
      }
      this.explored = exploration.conclude();
    } finally {
      project.checkpoint = checkpoint;
      this.undecided = new Map(m.seen.undecided);
    }
    for (const [run, lifeline] of this.explored.byRun) if (!byRun.has(run)) toJudge.lifelines.add(lifeline);
  }

  private revised(ledger: Ledger, analysis: Analysis): Promise<Ledger> {
    const { explored } = this;
    const focus = { ...this.toJudge, lifelines: ledger.withReaders(this.toJudge.lifelines) };
    const runs = [...focus.lifelines].flatMap(({ runs }) => runs);
    return explored.exploration.graph.narrowedTo(runs, async (part) => {
      const program = new Program({ ...explored, focus: part }, analysis.sizes);
      return ledger.replacing(focus, await stallsIn(program, analysis), explored.lifelines);
    });
  }
}
