/** Tries a package's suspect loops on concrete input. */
import { compilerFor } from '../concrete/compiler.js';
import { Meter } from '../concrete/meter.js';
import { withCallers } from '../evaluate/activation.js';
import type { Iteration } from '../evaluate/activation.js';
import type { Moment } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import type { Explored } from '../lifelines/exploration.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import { functionAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import { ExportEntry, Library } from './exports.js';
import { Inquiry } from './inquiry.js';
import { RequestEntry } from './requests.js';
import { Search } from './search.js';
import type { Budget } from './search.js';
import { mayMultiply, mayRescan, steadyCounterOf } from './suspects.js';
import type { Found } from './witness.js';

const FOR_A_LIFELINE: Budget = { steps: 3_000_000, idle: 1_200_000 };
const STEPS_FOR_A_SERVER = 16_000_000;
/** A library has steps for each of its suspects and fewer for each other loop, up to a ceiling. */
const FOR_A_LIBRARY = { suspect: 4_000_000, loop: 2_000_000, most: 60_000_000, idle: 4_000_000 };

export interface Trials {
  found: Found[];
  /** For each lifeline that was tried, the suspects on it. */
  suspects: Map<Lifeline, Moment[]>;
  /** The suspects that no attempt has got to. */
  unreached: Moment[];
}

/** `for (i = 0; i < list.length; i++)`, where the client's JSON may hold any `length`. */
const isClaimed = ({ extent: { key, parent }, site }: Iteration): boolean =>
  site.node?.op === 'loop' && key === 'length' && parent?.type === undefined && parent?.parent !== undefined;

function suspectsIn({ m: { seen } }: Explored): Moment[] {
  const isUnsteady = memoized(({ node }: Site) => node?.op === 'loop' && (node.awaits || !steadyCounterOf(node)));
  const multiplies = memoized(mayMultiply);
  return [
    ...seen.loops.filter(({ site }) => isUnsteady(site) || mayRescan(site)),
    ...seen.iterations.filter((one) => isClaimed(one) || mayRescan(one.site)),
    ...seen.recursions.filter(({ site }) => multiplies(site)),
  ].filter(({ activation }) => activation.frozenBefore > 0);
}

/** A package ships the same function for Node and for browsers, as a module and as a script. One is enough to try. */
function withoutOtherBuilds(exported: Lifeline[]): Lifeline[] {
  const outlineOf = ({ name, registration: { site } }: Lifeline): string => {
    const { params, body } = functionAt(site);
    return [name, params, nodesIn(body, 'call').map((call) => call.name), nodesIn(body, 'binary').length].join();
  };
  return [...new Map(exported.toReversed().map((lifeline) => [outlineOf(lifeline), lifeline])).values()].reverse();
}

export function tryOut(explored: Explored, counts: (found: Found) => boolean): Trials {
  const { m, byRun, lifelines } = explored;
  const trials: Trials = { found: [], suspects: new Map(), unreached: [] };
  const all = suspectsIn(explored);
  const meter = new Meter();
  const compile = compilerFor(meter);
  const reached = new Set<Site | undefined>();
  const search = (entries: (ExportEntry | RequestEntry)[], budget: Budget): void => {
    const inquiry = new Inquiry(meter, counts);
    const one = new Search(meter, inquiry, entries);
    one.run(budget, m.project.checkpoint);
    trials.found.push(...inquiry.found);
    for (const site of one.reached) reached.add(site);
  };

  const lifelinesOf = memoized((activation: Moment['activation']) =>
    [...withCallers([activation])].flatMap((one) => byRun.get(one) ?? []),
  );
  const bySite = new Map<Site, Set<Lifeline>>();
  for (const suspect of all)
    for (const lifeline of lifelinesOf(suspect.activation).filter(
      ({ kind }) => kind !== 'export' && kind !== 'timer',
    )) {
      if (!trials.suspects.get(lifeline)?.push(suspect)) trials.suspects.set(lifeline, [suspect]);
      bySite.set(suspect.site, (bySite.get(suspect.site) ?? new Set()).add(lifeline));
    }
  // Each suspect has one lifeline tried before any has a second.
  const inTurn = [...bySite.values()].flatMap((own) => [...own].map((lifeline, turn) => ({ lifeline, turn })));
  const queue = [...new Set(inTurn.sort((a, b) => a.turn - b.turn).map(({ lifeline }) => lifeline))];
  queue.forEach((lifeline, index) => {
    const share = (STEPS_FOR_A_SERVER - meter.spent) / Math.max(1, Math.min(bySite.size, queue.length) - index);
    const handlings = (lifeline.runs.at(-1)?.beats ?? []).flatMap(
      (beat) => ('callee' in beat && m.seen.handlings.get(beat)) || [],
    );
    const entry = new RequestEntry(
      lifeline,
      handlings.filter(({ closure, edge }) => closure.born < edge.callee.frozenBefore),
      meter,
      compile,
    );
    if (share > 0) search([entry], { ...FOR_A_LIFELINE, steps: Math.min(FOR_A_LIFELINE.steps, share) });
  });

  // A server's exports are its own parts, which get their input from its routes.
  const exported = lifelines.filter((lifeline) => lifeline.export && !lifeline.export.pattern);
  const count = (moments: Moment[]): number => new Set(moments.map(({ site }) => site)).size;
  const loops = [...all, ...m.seen.loops, ...m.seen.iterations];
  const steps = count(all) * FOR_A_LIBRARY.suspect + count(loops) * FOR_A_LIBRARY.loop;
  if (steps > 0 && exported.length > 0 && !lifelines.some(({ kind }) => kind === 'route')) {
    const libraryOf = memoized((path: string) => {
      const module = m.loader.modules.get(path);
      return module && new Library(module, meter, compile);
    });
    const sharesOf = memoized<Lifeline, Map<Site, number>>(() => new Map());
    const reachingAt = memoized<Site, Set<Lifeline>>(() => new Set());
    for (const { site, activation } of loops)
      for (const lifeline of lifelinesOf(activation)) reachingAt(site).add(lifeline);
    for (const site of new Set(loops.map((one) => one.site)))
      for (const lifeline of reachingAt(site)) sharesOf(lifeline).set(site, 1 / reachingAt(site).size);
    const entries = withoutOtherBuilds(exported).flatMap((lifeline) => {
      const library = libraryOf(lifeline.export?.module.path ?? '');
      return library ? [new ExportEntry(lifeline, library, sharesOf(lifeline))] : [];
    });
    if (entries.length > 0) search(entries, { steps: Math.min(FOR_A_LIBRARY.most, steps), idle: FOR_A_LIBRARY.idle });
  }
  trials.unreached = all.filter(({ site }) => !reached.has(site));
  return trials;
}
