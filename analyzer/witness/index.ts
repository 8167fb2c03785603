/** Tries a package's suspect loops on concrete input. */
import { compilerFor } from '../concrete/compiler.js';
import { Meter } from '../concrete/meter.js';
import type { Iteration } from '../evaluate/activation.js';
import type { Moment } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import { isInFocus } from '../lifelines/exploration.js';
import type { Explored } from '../lifelines/exploration.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import { Hits } from './hits.js';
import type { Entry } from './attempt.js';
import { Experience } from './experience.js';
import { ExportEntry, Library } from './exports.js';
import { Inquiry } from './inquiry.js';
import { placesAmong } from './places.js';
import type { Place } from './places.js';
import { RequestEntry } from './requests.js';
import { Search } from './search.js';
import type { Budget } from './search.js';
import { isUnsteady, mayMultiply, mayRescan } from './suspects.js';
import type { Found } from './witness.js';

const STEPS_FOR_A_LIFELINE = 3_000_000;
const STEPS_FOR_A_SERVER = 12_000_000;
/** A library has steps for each of its suspects and fewer for each other loop, up to a ceiling. */
const FOR_A_LIBRARY = { suspect: 4_000_000, loop: 2_000_000, most: 60_000_000, idle: 4_000_000 };

export interface Trials {
  found: Found[];
  /** For each lifeline that was tried, the suspects on it. */
  suspects: Map<Lifeline, Moment[]>;
  unsettled: Unsettled[];
}

/** A suspect that has neither stalled nor been seen to end. */
export interface Unsettled {
  moment: Moment;
  /** The stall that it is suspected of. */
  kind: 'endless' | 'growing';
  /** An attempt got there and used up its steps. Otherwise none got there. */
  hasOutlasted: boolean;
}

/** `for (i = 0; i < list.length; i++)` and `Array.from(list)`, where the client's JSON may hold any `length`. */
function isClaimed({ extent, site: { node } }: Iteration): boolean {
  const isConverted = node?.op === 'call' && node.name === 'from';
  const list = isConverted ? extent : node?.op === 'loop' && extent.key === 'length' ? extent.parent : undefined;
  return list?.parent !== undefined && list.type === undefined;
}

/** Reasoning takes each `await` to let other requests run, which is sure only where a store is asked. */
const mayNotWait = (outer: Iteration | undefined): outer is Iteration =>
  outer?.awaits === true && !outer.activation.usesStore;

function suspectsIn(explored: Explored): Moment[] {
  const { seen } = explored.m;
  const multiplies = memoized(mayMultiply);
  const isAsked = ({ activation }: Moment): boolean => isInFocus(explored, activation);
  const iterations = seen.iterations.filter(isAsked);
  return [
    ...seen.loops.filter((one) => isAsked(one) && (isUnsteady(one.site) || mayRescan(one.site))),
    ...iterations.filter((one) => isClaimed(one) || mayRescan(one.site)),
    ...iterations.map(({ loops }) => loops).filter(mayNotWait),
    ...seen.recursions.filter((one) => isAsked(one) && multiplies(one.site)),
  ];
}

/** A package ships the same function for Node and for browsers, as a module and as a script. One is enough to try. */
function withoutOtherBuilds(exported: Lifeline[]): Lifeline[] {
  const outlineOf = ({ name, registration: { site } }: Lifeline): string => {
    const { params, body } = functionAt(site);
    return [name, params, nodesIn(body, 'call').map((call) => call.name), nodesIn(body, 'binary').length].join();
  };
  return [...new Map(exported.toReversed().map((lifeline) => [outlineOf(lifeline), lifeline])).values()].reverse();
}

class WitnessFinder {
  private readonly trials: Omit<Trials, 'unsettled'> = { found: [], suspects: new Map() };
  private readonly meter = new Meter();
  private readonly compile = compilerFor(this.meter);
  private readonly reached = new Set<Site | undefined>();
  private readonly outlasted = new Set<Site>();

  constructor(
    private readonly explored: Explored,
    private readonly counts: (found: Found) => boolean,
  ) {}

  run(): Trials {
    const suspects = suspectsIn(this.explored);
    this.tryRequests(suspects);
    // A server's exports are its own parts, which get their input from its routes.
    if (!this.explored.lifelines.some(({ kind }) => kind === 'route')) this.tryExports(suspects);
    return { ...this.trials, unsettled: this.unsettledAmong(suspects) };
  }

  private unsettledAmong(suspects: Moment[]): Unsettled[] {
    const stalled = new Set(this.trials.found.flatMap(({ site, around }) => [site, ...around]));
    return suspects.flatMap((moment) => {
      const { site } = moment;
      const hasOutlasted = this.outlasted.has(site);
      if (stalled.has(site) || (this.reached.has(site) && !hasOutlasted)) return [];
      return { moment, kind: isUnsteady(site) ? 'endless' : 'growing', hasOutlasted };
    });
  }

  private search(entries: Entry[], budget: Budget): void {
    const inquiry = new Inquiry(this.meter, this.counts);
    const search = new Search(this.meter, inquiry, entries);
    search.run(budget, this.explored.m.project.checkpoint);
    this.trials.found.push(...inquiry.found);
    for (const site of search.reached) this.reached.add(site);
    for (const site of inquiry.outlasted) this.outlasted.add(site);
  }

  private tryRequests(all: Moment[]): void {
    const [{ meter, compile, trials }, { handlings }] = [this, this.explored.m.seen];
    const turns = placesAmong(all, this.explored.byRun).flatMap((place) =>
      place.lifelines
        .filter(({ kind }) => kind === 'route' || kind === 'message')
        .map((lifeline, turn) => ({ place, lifeline, turn })),
    );
    const placesOn = new Map<Lifeline, Place[]>();
    // Each suspect has one lifeline tried before any has a second.
    for (const { place, lifeline } of turns.sort((a, b) => a.turn - b.turn))
      if (!placesOn.get(lifeline)?.push(place)) placesOn.set(lifeline, [place]);
    const experience = new Experience();
    let waiting = new Set(turns.filter(({ turn }) => turn === 0).map(({ lifeline }) => lifeline)).size;
    for (const [lifeline, places] of placesOn) {
      const hits = new Hits(new Set(places.map(({ site }) => site)));
      const share = (STEPS_FOR_A_SERVER - meter.spent) / Math.max(1, waiting--);
      if (share <= 0) return;
      const patience = experience.patienceFor(hits);
      if (!patience) continue;
      trials.suspects.set(
        lifeline,
        places.map(({ moment }) => moment),
      );
      const calls = (lifeline.runs.at(-1)?.beats ?? []).flatMap(
        (beat) => ('callee' in beat && handlings.get(beat)) || [],
      );
      // What the request has made itself is called by its own code.
      const handlers = calls.filter(({ closure, edge }) => closure.born < edge.callee.frozenBefore);
      const leading = new Set(
        handlers.map(({ edge }) => edge.callee).filter((one) => places.some((place) => place.isUnder(one))),
      );
      const entry = new RequestEntry(lifeline, handlers, meter, compile, leading, hits);
      const stalls = trials.found.length;
      this.search([entry], { steps: Math.min(STEPS_FOR_A_LIFELINE, share), ...patience });
      experience.learn(hits, trials.found.length > stalls);
    }
  }

  private tryExports(suspects: Moment[]): void {
    const { m, lifelines, byRun } = this.explored;
    const exported = lifelines.filter((lifeline) => lifeline.export && !lifeline.export.pattern && !lifeline.isInner);
    const places = exported.length > 0 ? placesAmong([...suspects, ...m.seen.loops, ...m.seen.iterations], byRun) : [];
    const sharesOf = memoized<Lifeline, Map<Site, number>>(() => new Map());
    for (const { site, lifelines: reaching } of places)
      for (const lifeline of reaching) sharesOf(lifeline).set(site, 1 / reaching.length);
    const libraryOf = memoized((path: string) => {
      const module = m.loader.modules.get(path);
      return module && new Library(module, this.meter, this.compile);
    });
    const entries = withoutOtherBuilds(places.length > 0 ? exported : []).flatMap((lifeline) => {
      const library = libraryOf(lifeline.export?.module.path ?? '');
      return library ? [new ExportEntry(lifeline, library, sharesOf(lifeline))] : [];
    });
    const { suspect, loop, most, idle } = FOR_A_LIBRARY;
    const steps = new Set(suspects.map(({ site }) => site)).size * suspect + places.length * loop;
    if (entries.length > 0) this.search(entries, { steps: Math.min(most, steps), idle });
  }
}

/** `counts` says whether a stall will be reported. */
export const tryOut = (explored: Explored, counts: (found: Found) => boolean): Trials =>
  new WitnessFinder(explored, counts).run();
