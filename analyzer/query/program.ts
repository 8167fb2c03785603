import { dirname } from 'node:path';
import type { Activation, Iteration } from '../evaluate/activation.js';
import { withCallers } from '../evaluate/activation.js';
import type { Field } from '../evaluate/constants.js';
import { optionsAt } from '../evaluate/endpoints.js';
import { inputAt } from '../evaluate/library.js';
import { headLimitsIn } from '../evaluate/limits.js';
import type { Machine, Observations } from '../evaluate/machine.js';
import { inputIn } from '../evaluate/unknowns.js';
import { Pattern, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Moment, Value } from '../evaluate/values.js';
import { Contexts } from '../flow/context.js';
import { Inputs } from '../flow/inputs.js';
import type { Input, InputSizes } from '../flow/inputs.js';
import { Path } from '../flow/path.js';
import { Search } from '../flow/search.js';
import { firstState } from '../flow/steps.js';
import { StoredText } from '../flow/stored.js';
import { usesAny } from '../frameworks/framework.js';
import { nodesIn } from '../ir.js';
import { isInFocus } from '../lifelines/exploration.js';
import type { Explored } from '../lifelines/exploration.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import type { ApiPath, Endpoint } from '../models/row.js';
import type { Traits } from '../models/traits.js';
import type { Package, Project } from '../project/project.js';
import type { Site } from '../project/site.js';
import { Nesting } from './nesting.js';
import { visitsTo } from './visits.js';
import type { Visit } from './visits.js';
import { tryLoops } from './witnessed.js';
import type { Tried } from './witnessed.js';

/** One evaluated package, as the rules see it. */
export class Program {
  readonly lifelines: Lifeline[];
  readonly project: Project;
  readonly unit: Package;
  readonly takesStoredData: boolean;
  private readonly m: Machine;
  private readonly sources: Inputs;
  private readonly stored: StoredText;
  private readonly nesting: Nesting;
  private tried: Tried | undefined;

  constructor(
    private readonly explored: Explored,
    readonly sizes: InputSizes,
    private readonly search = new Search(explored.byRun.size, new Contexts(explored.m.seen.hasTimeLimit)),
    private readonly whole?: Program,
  ) {
    ({ m: this.m, lifelines: this.lifelines } = explored);
    ({ project: this.project, unit: this.unit } = this.m);
    this.nesting = new Nesting(this.m.seen.iterations);
    this.takesStoredData = sizes.stored !== undefined;
    this.sources = new Inputs(this.lifelinesOf, sizes, headLimitsIn(this.m));
    this.stored = new StoredText(this.m, search, this.sources);
  }

  private readonly lifelinesOf = memoized((activation: Activation): Lifeline[] => [
    ...new Set([...withCallers([activation])].flatMap((one) => this.explored.byRun.get(one) ?? [])),
  ]);

  /** The same package, in which exports take no input. */
  withoutExports(): Program {
    const { explored, sizes, search } = this;
    const byRun = new Map([...explored.byRun].filter(([, { kind }]) => kind !== 'export'));
    return byRun.size === explored.byRun.size ? this : new Program({ ...explored, byRun }, sizes, search, this);
  }

  /** The same package, in which they do. */
  withExports(): Program {
    return this.whole ?? this;
  }

  /** The stalls that have been seen in trying the suspect loops on concrete input, and the suspects that are left. */
  trials(): Tried {
    return this.whole?.trials() ?? (this.tried ??= tryLoops(this, this.explored));
  }

  /** The calls of those library functions, start-up's too. A site has one for each context that it ran in. */
  allCalls(path: ApiPath): LibraryCall[] {
    const wanted = new Set(this.m.catalogue.declare(path));
    return [...this.m.seen.calls].flatMap(([api, calls]) => (api.lineage.some((one) => wanted.has(one)) ? calls : []));
  }

  /** The calls of those library functions that some request makes. */
  calls(path: ApiPath): LibraryCall[] {
    return this.allCalls(path).filter(this.mayMatter);
  }

  /** The loops, searches and copies whose length input may set. */
  iterations(): Iteration[] {
    return this.m.seen.iterations.filter(this.mayMatter);
  }

  /** The iterations in whose rounds `inner` goes through the same collection, or one that they build up; and in how many. */
  iterationsAround(inner: Iteration): [outer: Iteration, most: number][] {
    return this.nesting.around(inner);
  }

  /** The recursive calls that are given input. */
  recursions(): Observations['recursions'] {
    return this.m.seen.recursions.filter(this.mayMatter);
  }

  private readonly mayMatter = ({ activation }: Moment): boolean =>
    isInFocus(this.explored, activation) && this.explored.byRun.size > 0;

  /** The values that an endpoint such as `1.maxOutputLength` names at a call, each with where it is written. */
  options(call: LibraryCall, endpoint: Endpoint): Field[] {
    return optionsAt(call, endpoint);
  }

  /** The input by which a client controls `wanted` of a value, as that is used at `sink`. The search has `effort` times its usual steps. */
  inputs(sink: Moment | LibraryCall, value: Value, wanted: Traits, path = Path.EMPTY, effort = 1): Input[] {
    const { m } = this;
    const start =
      ('contents' in sink && sink.contents?.has(value) ? inputAt(sink, value) : undefined) ??
      (value instanceof Unknown ? value : m.heap.inRequest(() => inputIn(m, value, 'itself')));
    if (!start?.isInput) return [];
    this.project.checkpoint?.();
    const { arrivals, isComplete } = this.search.from(firstState(start, path, wanted), sink, effort);
    if (!isComplete) this.leaveUndecided(sink.site, 'the search for input ran out of steps');
    const inputs = arrivals.flatMap((arrival) => this.sources.of(arrival));
    const readers = (): Lifeline[] => this.lifelinesOf(sink.activation);
    for (const input of inputs) {
      input.readers = readers;
      input.context = this.search.contexts.at(sink, input.lifeline);
    }
    return [...inputs, ...arrivals.flatMap((arrival) => this.stored.inputsAt(arrival))];
  }

  /** The lifelines that get there each time, and not just to fill a cache. */
  visits(moment: Moment): Visit[] {
    return visitsTo(moment, this.explored.byRun, this.search.contexts);
  }

  /** Every regex that the package writes or compiles. */
  patterns(): Pattern[] {
    const written = [...this.m.loader.modules.values()].flatMap((module) =>
      module.source.ir.functions.flatMap(({ body }, id) =>
        nodesIn(body, 'regex').map((node) => new Pattern(node.source, node.flags, module.code(id).siteOf(node))),
      ),
    );
    return [...written, ...this.m.seen.compiled];
  }

  /** Where the regexes with that source which the package itself runs are made. */
  runsOf(source: string): ReadonlySet<Site> | undefined {
    return this.m.seen.patternsRun.get(source);
  }

  /** Whether a regex that is made there is given to a store. */
  isStored(site: Site): boolean {
    return this.m.seen.patternsStored.has(site);
  }

  /** The version of a package that is installed for the code at a site, or else the range that is asked for. */
  versionOf(name: string, { module: { path } }: Site): string | undefined {
    const { resolver } = this.project;
    const [installed, home] = [resolver.installedFolder(name, path), resolver.packageFolderOf(dirname(path))];
    return installed
      ? resolver.manifestIn(installed)?.version
      : home && resolver.manifestIn(home)?.dependencies?.[name];
  }

  imports(packages: RegExp): boolean {
    return usesAny(this.m, packages);
  }

  /** The questions whose steps ran out, each with why. */
  get undecided(): ReadonlyMap<Site, string> {
    return this.m.seen.undecided;
  }

  /** Takes back an undecided question, or with a reason says more of it. */
  settle(site: Site, reason?: string): void {
    this.m.seen.undecided.delete(site);
    if (reason) this.leaveUndecided(site, reason);
  }

  leaveUndecided(site: Site, reason: string): void {
    this.m.leaveUndecided(site, reason);
  }
}
