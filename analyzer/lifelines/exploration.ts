/** Evaluates one package: its start-up, then a request on each lifeline, until nothing new turns up. */
import { withCallers } from '../evaluate/activation.js';
import type { Activation } from '../evaluate/activation.js';
import { BUILT_INS } from '../evaluate/builtins/index.js';
import type { Code } from '../evaluate/code.js';
import { singlesIn } from '../evaluate/constants.js';
import { limitsOf } from '../evaluate/limits.js';
import { STEPS_FOR_START_UP } from '../evaluate/machine.js';
import type { Machine } from '../evaluate/machine.js';
import type { Registration } from '../evaluate/registrations.js';
import { closureIn } from '../frameworks/framework.js';
import type { Plugin } from '../frameworks/framework.js';
import { FRAMEWORKS } from '../frameworks/index.js';
import { isForBrowsers } from '../project/browser-code.js';
import { idOf } from '../project/site.js';
import { Adoption } from './adoption.js';
import { CallGraph } from './call-graph.js';
import { Exports } from './exports.js';
import { keepingGlobals } from './globals.js';
import type { Lifeline } from './lifeline.js';
import { withoutRemounts } from './remounts.js';
import { withoutRepeats } from './repeats.js';
import { Requests } from './requests.js';
import { buildLifelines, MAX_LIFELINES } from './routes.js';
import { isListening, libraryFiles, noteOrphans, noteUnreachedHandlers } from './served.js';

/** Further runs may take this many steps, or half of what the first have. Those left over are reported as undecided. */
const STEPS_FOR_SHARING = 300_000;

/** One package, evaluated. */
export interface Explored {
  m: Machine;
  lifelines: Lifeline[];
  /** The lifeline of each run. */
  byRun: ReadonlyMap<Activation, Lifeline>;
  /** If given, rules look only at what happens in these calls. */
  focus?: ReadonlySet<Activation>;
}

/** An evaluated package, with the means to run some of its lifelines again. */
export interface Evaluation extends Explored {
  exploration: Exploration;
}

/** Whether rules are to look at what happens in a call. */
export const isInFocus = ({ focus }: Explored, activation: Activation): boolean =>
  focus?.has(activation) ?? (activation.frozenBefore > 0 && !activation.isPruned);

export const explore = (m: Machine): Evaluation => new Exploration(m).run();

export class Exploration {
  private readonly plugins: Plugin[];
  private readonly requests: Requests;
  private readonly ids = new Map<Registration, number>();
  /** What requests have registered, so that doing it again adds nothing. */
  private readonly signatures = new Set<string>();
  private served = new Map<string, Lifeline>();
  readonly graph: CallGraph;
  private exports!: Exports;
  private listensOnImport = false;
  private hasRunCallbacks = false;

  constructor(private readonly m: Machine) {
    m.site = m.loader.host.site;
    this.plugins = FRAMEWORKS.map((framework) => framework(m));
    for (const hooks of [...BUILT_INS, ...this.plugins.map((plugin) => plugin.hooks ?? {})]) m.install(hooks);
    this.requests = new Requests(m);
    this.graph = new CallGraph(m.seen.edges);
  }

  run(): Evaluation {
    const { m, requests } = this;
    const adoption = new Adoption(m, this.plugins);
    m.asRoot(() => this.plugins.forEach((plugin) => plugin.prepare?.()));
    this.startUp();
    this.serveAll(false);
    adoption.adoptStartUp();
    this.serveAll(true);
    m.asRoot(() => adoption.adoptHandlers());
    this.serveAll(true);
    const exports = (this.exports = new Exports(m, requests, this.served.size > 0));
    const before = m.seen.registrations.length;
    const offered = libraryFiles(m, this.served.values(), this.listensOnImport);
    exports.expose(offered.flatMap((path) => m.loader.modules.get(path) ?? []));
    for (const { value, receiver } of exports.handlers) m.asRoot(() => adoption.adoptHandler(value, receiver));
    this.admit(before, exports.handlers.length > 0);
    this.serveAll(true);
    const explored = this.conclude();
    noteOrphans(m, explored.lifelines);
    noteUnreachedHandlers(m, explored.lifelines);
    if (!m.settings.isKept) for (const module of m.loader.modules.values()) module.forgetSummaries();
    return explored;
  }

  /**
   * Makes the summaries that have relied on those functions of no more use, and gives the lifelines that get to them.
   * It does nothing if what they did has outlived its request, as a handler that was added or an export's result does.
   */
  outdate(codes: ReadonlySet<Code | undefined>): Set<Lifeline> | undefined {
    const { m, requests, exports } = this;
    const own = m.seen.edges.filter(({ callee }) => codes.has(callee.code)).map(({ callee }) => callee);
    const calls = withCallers(own);
    const reaching = new Set([...calls].flatMap((one) => requests.lifelines.get(one) ?? []));
    if (own.some(({ isImpure }) => isImpure) || [...reaching].some((one) => exports.leadsOn(one))) return undefined;
    for (const one of calls) one.isStale = true;
    m.memory.round++;
    return reaching;
  }

  /** Runs a lifeline in place of all its earlier runs. */
  replace(lifeline: Lifeline): void {
    lifeline.runs = [];
    if (lifeline.export) this.exports.callAfresh(lifeline);
    else this.serve(lifeline);
  }

  /** Settles what the runs so far mean for one another. */
  conclude(): Evaluation {
    const { m, requests, graph } = this;
    if (m.seen.registrations.length > this.ids.size) this.serveAll(true);
    this.share();
    const lifelines = [...this.served.values(), ...this.exports.lifelines];
    const current = new Set(lifelines.flatMap(({ runs }) => runs));
    const replaced = new Set([...requests.lifelines.keys()].filter((run) => !current.has(run)));
    for (const run of replaced) requests.lifelines.delete(run);
    graph.prune(replaced);
    return { m, lifelines, byRun: new Map(requests.lifelines), exploration: this };
  }

  private startUp(): void {
    const { m } = this;
    const { roots, entries } = m.unit;
    for (const path of roots) {
      const [source, before] = [m.project.modules.load(path), m.seen.registrations.length];
      if (!source || (!entries.includes(path) && isForBrowsers(source))) continue;
      const wasListening = !m.unit.exported.includes(path) || isListening(m);
      if (!m.within(STEPS_FOR_START_UP, () => void m.asRoot(() => keepingGlobals(m, () => m.loader.load(path)))))
        m.leaveUndecided(
          m.loader.load(path)?.code(0).site ?? m.site,
          'following this file ran out of steps, so some routes may be missing',
        );
      this.listensOnImport ||= !wasListening && isListening(m);
      m.heap.guard = undefined;
      for (const one of m.seen.registrations.slice(before)) one.start = m.loader.load(path)?.code(0).site;
    }
  }

  /** Runs each lifeline that is new, or whose middleware has changed. A request may itself add handlers. */
  private serveAll(isFinal: boolean): void {
    const { m, ids } = this;
    for (let count = -1; ; count = m.seen.registrations.length) {
      if (
        !m.within(STEPS_FOR_START_UP, () =>
          m.asRoot(() => this.plugins.forEach((plugin) => plugin.assemble?.(isFinal))),
        )
      )
        m.leaveUndecided(
          m.site,
          'making the instances of this application ran out of steps, so some routes may be missing',
        );
      const { registrations } = m.seen;
      if (registrations.length === ids.size && (count >= 0 || ids.size === 0 || this.served.size > 0)) return;
      for (const one of registrations) if (!ids.has(one)) ids.set(one, ids.size);
      const earlier = this.served;
      this.served = new Map();
      const built = buildLifelines(registrations);
      const last = built[MAX_LIFELINES - 1];
      if (last)
        m.leaveUndecided(last.registration.site, `routers beyond the first ${MAX_LIFELINES} lifelines were not read`);
      for (const lifeline of withoutRepeats(withoutRemounts(built))) {
        const key = `${lifeline.name} ${lifeline.chain.map((one) => ids.get(one)).join()}`;
        if (!this.served.has(key)) this.served.set(key, earlier.get(key) ?? lifeline);
      }
      for (const lifeline of this.served.values()) if (lifeline.runs.length === 0) this.serve(lifeline);
    }
  }

  private serve(lifeline: Lifeline): void {
    const before = this.m.seen.registrations.length;
    this.requests.serve(lifeline);
    this.admit(before, false);
  }

  /** Of what a request has registered, keeps what outlives it and is new. */
  private admit(since: number, keepsLoneHandlers: boolean): void {
    const { m, signatures } = this;
    for (const registration of m.seen.registrations.splice(since)) {
      const { site, kind, router, paths, items } = registration;
      const lasts =
        kind === 'message' || (router ? !m.heap.isFromARequest(router) : keepsLoneHandlers && !registration.call);
      const codes = singlesIn(items).map((item) => closureIn(item)?.site ?? site);
      const signature = [paths, [site, ...codes, ...limitsOf(router).map((limit) => limit.site)].map(idOf)].join();
      if (lasts && !signatures.has(signature)) m.seen.registrations.push(registration);
      if (lasts) signatures.add(signature);
    }
  }

  /** Lets each request see what the others have stored. */
  private share(): void {
    const { m, requests, exports } = this;
    const { memory } = m;
    requests.stopsSharingAt = m.steps + Math.max(STEPS_FOR_SHARING, m.steps / 2);
    for (let affected = memory.nextRound(); ; affected = memory.nextRound()) {
      const current = new Set([...this.served.values(), ...exports.lifelines]);
      const again = requests.lifelinesThrough(affected, (lifeline) => current.has(lifeline));
      const runsCallbacks = memory.holdsInput && !this.hasRunCallbacks;
      if (again.size === 0 && !runsCallbacks) return;
      const before = m.seen.registrations.length;
      for (const lifeline of again) exports.runAgain(lifeline);
      requests.serveAgain(
        [...again].filter((lifeline) => !lifeline.export),
        this.served.values(),
      );
      // What start-up has left with a library, such as a queue's worker, may find the input too.
      for (const callback of runsCallbacks
        ? new Map(Array.from(m.seen.callbacks, (one) => [one.code, one])).values()
        : [])
        requests.runCallback(callback);
      this.hasRunCallbacks ||= runsCallbacks;
      this.admit(before, false);
      this.serveAll(true);
    }
  }
}
