import { Guards } from './flow/guards.js';
import { Inputs } from './flow/inputs.js';
import type { Input, InputSizes } from './flow/inputs.js';
import { Path } from './flow/path.js';
import { Search } from './flow/search.js';
import { firstState } from './flow/steps.js';
import { callsAlong } from './flow/trace.js';
import type { Traits } from './flow/traits.js';
import type { Pattern } from './fold/constant.js';
import { Folder } from './fold/folder.js';
import type { InstructionOf, Operation } from './ir.js';
import { optionsAt } from './lifelines/body-limits.js';
import type { Lifeline } from './lifelines/lifeline.js';
import { fillsCache, runsOnce } from './lifelines/once.js';
import { Reach } from './lifelines/reach.js';
import type { Trail } from './lifelines/reach.js';
import { buildLifelines, MAX_LIFELINES } from './lifelines/routes.js';
import { instructionAt } from './link/graph.js';
import type { Call, Node, Site } from './link/graph.js';
import type { Linked } from './link/index.js';
import { isCallable } from './link/registry.js';
import { memoized } from './memoized.js';
import type { Api } from './models/catalogue.js';
import type { ApiPath, Endpoint } from './models/row.js';
import type { Step } from './result.js';

/** A lifeline on which a site runs, whatever its input. */
export interface Visit {
  lifeline: Lifeline;
  doubt: number;
  trace(): Step[];
}

const visitsBy = memoized((trails: Map<Lifeline, Trail>): Visit[] => {
  const isEachTime = memoized((trail: Trail): boolean => !fillsCache(trail));
  const visits: Visit[] = [];
  for (const [lifeline, trail] of trails)
    if (isEachTime(trail)) visits.push({ lifeline, doubt: Number(trail.isGuess), trace: () => callsAlong(trail) });
  return visits;
}, new WeakMap());

/** One linked package, as the rules see it. */
export class Program {
  readonly folder = new Folder();
  readonly lifelines: Lifeline[];
  readonly reach: Reach;
  readonly sources: Inputs;
  readonly takesStoredData: boolean;
  /** Budgets that ran out. */
  readonly undecided: { site: Site; reason: string }[] = [];
  private readonly search: Search;
  private readonly callsByApi = new Map<Api, Call[]>();

  constructor(
    readonly linked: Linked,
    readonly sizes: InputSizes,
  ) {
    const { linker } = linked;
    const guards = new Guards(this.folder);
    this.lifelines = buildLifelines(linker, this.folder);
    this.reach = new Reach(this.lifelines, linker.frames);
    this.takesStoredData = sizes.stored !== undefined;
    this.search = new Search(
      guards,
      this.reach,
      this.lifelines.some(({ kind }) => kind !== 'export'),
    );
    this.sources = new Inputs(guards, this.reach, sizes);
    for (const call of linker.calls.all) this.index(call);
    const [frame] = linker.frames;
    if (frame && linker.heap.stepsLeft < 0)
      this.leaveUndecided({ frame, id: 0 }, 'linking this package ran out of steps, so some calls were not followed');
    const last = this.lifelines[MAX_LIFELINES - 1];
    if (last)
      this.leaveUndecided(last.registration.site, `routers beyond the first ${MAX_LIFELINES} lifelines were not read`);
  }

  /** The same package, in which code that only exports reach is on no lifeline. */
  withoutExports(): Program {
    const served = this.lifelines.filter(({ kind }) => kind !== 'export');
    if (served.length === this.lifelines.length) return this;
    return Object.assign(Object.create(this) as Program, { reach: new Reach(served, this.linked.linker.frames) });
  }

  /** The calls of those library functions, start-up code's too. */
  allCalls(path: ApiPath): Call[] {
    const calls = this.linked.linker.catalogue.declare(path).flatMap((api) => this.callsByApi.get(api) ?? []);
    return [...new Set(calls)];
  }

  /** The calls of those library functions that some lifeline makes. */
  calls(path: ApiPath): Call[] {
    return this.allCalls(path).filter(({ frame }) => this.reach.isOnALifeline(frame));
  }

  /** The instructions of one kind, in all code or in what lifelines run. */
  instructions<Op extends Operation['op']>(op: Op, where: 'anywhere' | 'on lifelines'): [Site, InstructionOf<Op>][] {
    const found: [Site, InstructionOf<Op>][] = [];
    for (const frame of this.linked.linker.frames)
      if (where === 'anywhere' || this.reach.isOnALifeline(frame))
        frame.fn.code.forEach((made, id) => made.op === op && found.push([{ frame, id }, made as InstructionOf<Op>]));
    return found;
  }

  /** The values that an endpoint such as `1.maxOutputLength` names at a call, each with where it is written. */
  options(call: Call, endpoint: Endpoint): { value: Node; site: Site }[] {
    return optionsAt(call, endpoint, this.folder);
  }

  /** The input by which a client controls `wanted` of a value, as that is used at `sink`. */
  inputs(sink: Site, node: Node | undefined, wanted: Traits, path = Path.EMPTY): Input[] {
    if (!node) return [];
    this.linked.linker.project.checkpoint?.();
    const guard = node.frame === sink.frame ? instructionAt(sink).guard : 0;
    const { arrivals, exhausted } = this.search.from(firstState(node, path, wanted, guard));
    const inputs = this.sources.all(arrivals, sink);
    if (exhausted && inputs.length === 0) this.leaveUndecided(sink, 'the search for input ran out of steps');
    return inputs;
  }

  /** The lifelines that run the site each time, and not just to fill a cache. */
  visits(site: Site): readonly Visit[] {
    return runsOnce(site) ? [] : visitsBy(this.reach.trailsTo(site.frame));
  }

  /** Every regex that the package writes or compiles. */
  patterns(): Pattern[] {
    const compiled = this.allCalls('global:RegExp').flatMap(({ result }) => result.tokens);
    return [...this.linked.linker.regexes, ...compiled].flatMap((token) => this.folder.patternsOf(token));
  }

  leaveUndecided(site: Site, reason: string): void {
    this.undecided.push({ site, reason });
  }

  private index(call: Call): void {
    const isOwnMethod = (api: Api): boolean => api.module === '*' && call.targets.length > 0;
    for (const api of call.apis.filter((one) => !isOwnMethod(one)).flatMap(({ lineage }) => lineage)) {
      const calls = this.callsByApi.get(api);
      if (calls) calls.push(call);
      else this.callsByApi.set(api, [call]);
    }
    if (call.callee.isVague && call.callee.tokens.every(isCallable) && this.reach.isOnALifeline(call.frame))
      this.leaveUndecided(call, 'this call has too many possible targets to follow them all');
  }
}
