/**
 * Walks backward from a sink to the input that reaches it. Inside a call it follows inflows. At a value that is older
 * than the call it goes up to each caller on its own, and at a value that a summary gave it goes through that summary
 * and comes back to the same call, so a shared helper never mixes its callers. It takes first the ways that are
 * plainest and nearest to a request, so a search whose steps run out has lost only the far-fetched ones.
 */
import type { Activation, Edge } from '../evaluate/activation.js';
import { boundAt } from '../evaluate/binder.js';
import { isExhaustion } from '../evaluate/machine.js';
import type { Guard, Inflow, Moment, Outcome, Unknown, Value } from '../evaluate/values.js';
import { COUNT, ITEMS } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import type { Site } from '../project/site.js';
import { Asked, PATHS_AT_A_VALUE } from './asked.js';
import type { Contexts } from './context.js';
import type { Facts } from './facts.js';
import { after, precede } from './flow.js';
import { contradicts, factsAt, outcomesUnder } from './guards.js';
import { Path } from './path.js';
import { firstState, guarded, step } from './steps.js';
import type { State } from './steps.js';

/** A step is one question about one value. Each sink has its own, and one that runs out is reported as undecided. */
const STEPS_FOR_A_SINK = 16_000;
/** It has this many more for each call that has got to it. */
const STEPS_FOR_A_CONTEXT = 200;
/** And this many for each run of a lifeline, so that a helper of a thousand routes is followed to them all. */
const STEPS_FOR_A_RUN = 24;
const STEP_FOR_A_CALLER = 0.25;
/** A field that has yet to be found makes a way as far-fetched as this many more calls from the request do. */
const CALLS_FOR_A_DETOUR = 3;
/** Of a longer path, the rest is any field. */
const LONGEST_PATH = 6;
/** Fields that a program reads one after another are kept apart for longer. */
const LONGEST_CHAIN = 12;

/** The walk has come to where input enters. */
export interface Arrival {
  state: State;
  origin: Extract<Inflow, { kind: 'input' | 'stored' }>;
  /** The call in which it did, and so the lifelines that it is on. */
  activation: Activation;
}

/** Where a walk leaves a call: by a value that the call was given, or by an inflow that leads out of all calls. */
interface Exit {
  state: State;
  by?: Arrival['origin'] | (Inflow & { kind: 'shared' });
}

/** A walk inside one call, from a place under a guard. */
class Walk {
  readonly asked = new Asked();
  readonly facts: Facts;
  /** What it has yet to ask. That is left here when a search runs out of steps. */
  pending: State[] = [];
  /** The search that it is taking part in. */
  search: object | undefined = undefined;
  private outcomes: Map<Value, Outcome> | undefined = undefined;
  private ways: Map<Inflow, Asked> | undefined = undefined;

  constructor(
    readonly activation: Activation,
    readonly guard: Guard | undefined,
  ) {
    this.facts = factsAt(guard);
  }

  rulesOut(branch: Guard): boolean {
    return this.guard !== undefined && contradicts((this.outcomes ??= outcomesUnder(this.guard)), branch);
  }

  /** What has come back to it by one way out. */
  askedOf(way: Inflow): Asked {
    const asked = this.ways?.get(way) ?? new Asked();
    (this.ways ??= new Map()).set(way, asked);
    return asked;
  }
}

/** A walk through a summary, from one of its results. It serves each call that the summary stood in for. */
class Crossing extends Walk {
  readonly exits: Exit[] = [];
  users: { walk: Walk; state: State; edge: Edge }[] = [];
  inner: Crossing[] = [];
  isDone = false;

  constructor(
    callee: Activation,
    readonly path: Path,
    readonly wanted: Traits,
  ) {
    super(callee, undefined);
  }
}

export class Search {
  private readonly crossings = new Map<Unknown, Crossing[]>();
  private readonly stepsBySink = new Map<Site, number>();

  constructor(
    /** How many requests have been run. */
    private readonly runs: number,
    /** Like the crossings, these hold only while the call graph stays as it is. */
    readonly contexts: Contexts,
  ) {}

  /** `isComplete` is false if the steps ran out. */
  from(start: State, sink: Moment, effort = 1): { arrivals: Arrival[]; isComplete: boolean } {
    const { site } = sink;
    // All that is in a value, or its size, has far more ways in than one text has, and most of them say the same.
    const share = start.path === Path.DEEP || (start.wanted & (ITEMS | COUNT)) !== 0 ? effort / 8 : effort;
    const spare = this.stepsBySink.get(site) ?? share * (STEPS_FOR_A_SINK + this.runs * STEPS_FOR_A_RUN);
    // No one call takes all that the others may need.
    const kept = spare / 2;
    const question = new Question(this.crossings, kept + share * STEPS_FOR_A_CONTEXT);
    const isComplete = question.answer(start, sink);
    this.stepsBySink.set(site, Math.min(spare, kept + Math.max(0, question.stepsLeft)));
    return { arrivals: question.arrivals, isComplete };
  }
}

class Question {
  readonly arrivals: Arrival[] = [];
  /** What is to be asked, by how far-fetched it is. Of equals the latest is first, so that one way is followed to its end. */
  private readonly stacks: ({ walk: Walk; state: State }[] | undefined)[] = [];
  private nearest = 0;
  private readonly walks = new Map<object, Walk>();
  private readonly exits = new Map<Activation, Asked>();
  private readonly crossed: Crossing[] = [];

  constructor(
    private readonly crossings: Map<Unknown, Crossing[]>,
    public stepsLeft: number,
  ) {}

  answer(start: State, sink: Moment): boolean {
    const isComplete = this.work(start, sink);
    for (const stack of this.stacks) for (const { walk, state } of stack ?? []) walk.pending.push(state);
    for (const crossing of this.crossed) {
      crossing.search = undefined;
      crossing.users = isComplete ? [] : crossing.users.filter((user) => user.walk instanceof Crossing);
      if (!isComplete) continue;
      Object.assign(crossing, { isDone: true, inner: [] });
      crossing.asked.clear();
    }
    return isComplete;
  }

  /** Says whether it came to an end before its steps, or the host's stack, did. */
  private work(start: State, sink: Moment): boolean {
    const { stacks } = this;
    try {
      this.visit(this.walkAt(sink), start);
      while (this.nearest < stacks.length && this.stepsLeft > 0) {
        const next = stacks[this.nearest]?.pop();
        if (next) this.ask(next.walk, next.state);
        else this.nearest++;
      }
    } catch (error) {
      if (!isExhaustion(error)) throw error;
      return false;
    }
    return stacks.every((stack) => !stack?.length);
  }

  private visit(walk: Walk, given: State): void {
    const { value, path, wanted } = given;
    if (wanted === 0 || !value.isInput) return;
    this.stepsLeft--;
    const isTooDeep = value.isCarrier
      ? path.keys.length > LONGEST_CHAIN
      : path.keys.length > LONGEST_PATH || walk.asked.isWornOut(given);
    const general = value.isCyclic ? widened(given) : isTooDeep && !value.parent ? guessed(given) : given;
    const state = guarded(guarded(general, walk.facts), factsAt(given.branch));
    if (state.wanted !== 0 && walk.asked.isNew(state)) this.enqueue(walk, state);
  }

  private enqueue(walk: Walk, state: State): void {
    if (walk.search !== this) return void walk.pending.push(state);
    const { value, path, flow } = state;
    const detours = value.isCarrier || value.parent ? 0 : path.keys.length + 2 * flow.doubt;
    const distance = walk.activation.depth + CALLS_FOR_A_DETOUR * detours;
    (this.stacks[distance] ??= []).push({ walk, state });
    this.nearest = Math.min(this.nearest, distance);
  }

  private ask(walk: Walk, state: State): void {
    const { activation } = walk;
    const { born, inflows } = state.value;
    // What an earlier request left in the frozen heap is the same for every caller.
    if (born < activation.start && (walk instanceof Crossing || born >= activation.frozenBefore))
      return this.leave(walk, { state });
    for (const inflow of inflows)
      if (inflow.kind === 'input' || inflow.kind === 'stored' || inflow.kind === 'shared')
        this.leave(walk, { state, by: inflow });
      else if (inflow.kind === 'summary') this.cross(walk, state, inflow);
      else if (inflow.kind !== 'same' || !inflow.guard || !walk.rulesOut(inflow.guard))
        step(state, inflow, (next) => this.visit(walk, next));
  }

  private leave(walk: Walk, exit: Exit): void {
    const { state, by } = exit;
    if (walk instanceof Crossing) {
      walk.exits.push(exit);
      for (const user of walk.users) this.comeBack(user.walk, user.state, user.edge, exit);
    } else if (by?.kind === 'shared') {
      const stored = { ...state, value: by.source, branch: undefined, next: state, by, through: undefined };
      this.visit(this.walkAt(by), stored);
    } else if (by) this.arrivals.push({ state, origin: by, activation: walk.activation });
    else this.goUp(walk.activation, state);
  }

  private goUp(callee: Activation, exit: State): void {
    const asked = this.exits.get(callee) ?? new Asked();
    this.exits.set(callee, asked);
    if (!asked.isNew(exit.branch ? { ...exit, branch: undefined } : exit)) return;
    for (const edge of callee.callers) {
      this.stepsLeft -= STEP_FOR_A_CALLER;
      const given = across(edge, exit);
      if (given) this.visit(this.walkAt(edge), given);
    }
  }

  private walkAt(place: Pick<Moment, 'activation' | 'guard'>): Walk {
    let walk = this.walks.get(place);
    if (!walk) this.walks.set(place, (walk = new Walk(place.activation, place.guard)));
    walk.search = this;
    return walk;
  }

  private cross(walk: Walk, asked: State, { from, edge }: Inflow & { kind: 'summary' }): void {
    const all = this.crossings.get(from) ?? [];
    const answers = ({ path, wanted }: State): Crossing | undefined =>
      all.find((one) => one.path === path && one.wanted === wanted);
    const general = edge.isRecursive ? widened(asked) : asked;
    const isWornOut = all.length >= 2 * PATHS_AT_A_VALUE && general.path.keys.length > 1 && !from.isCarrier;
    const state = isWornOut && !answers(general) ? guessed(general) : general;
    let crossing = answers(state);
    if (!crossing) {
      this.crossings.set(from, [...all, (crossing = new Crossing(edge.callee, state.path, state.wanted))]);
      this.visit(crossing, firstState(from, state.path, state.wanted));
    }
    for (const exit of [...crossing.exits]) this.comeBack(walk, state, edge, exit);
    if (crossing.isDone) return;
    crossing.users.push({ walk, state, edge });
    if (walk instanceof Crossing) walk.inner.push(crossing);
    this.resume(crossing);
  }

  private resume(outermost: Crossing): void {
    const open = [outermost];
    for (let crossing; (crossing = open.pop());) {
      if (crossing.search === this || crossing.isDone) continue;
      crossing.search = this;
      this.crossed.push(crossing);
      for (const state of crossing.pending.splice(0)) this.enqueue(crossing, state);
      for (const inner of crossing.inner) open.push(inner);
    }
  }

  /** Goes on in the caller from one of a crossing's exits. */
  private comeBack(walk: Walk, asked: State, edge: Edge, { state: inner, by }: Exit): void {
    const onward = by ? inner : across(edge, inner);
    if (!onward) return;
    const { value, path, wanted } = onward;
    const flow = after(inner.flow, asked.flow);
    const state: State = {
      value,
      path,
      wanted,
      flow,
      branch: asked.branch,
      next: asked,
      by: undefined,
      through: inner,
    };
    if (!by) return this.visit(walk, state);
    this.stepsLeft--;
    if (walk.askedOf(by).isNew(state)) this.leave(walk, { state, by });
  }
}

/** Round a cycle a path would grow for ever, so there it asks for all that is inside. */
function widened(state: State): State {
  const { value, path } = state;
  if (path.keys.length < 2) return state;
  // A request as a whole is not input, so the part of it that is asked about stays.
  return { ...state, path: value.isCarrier ? Path.DEEP.under(path.first as string) : Path.DEEP };
}

const guessed = (state: State): State => ({ ...state, path: Path.DEEP, flow: precede(state.flow, { doubt: 1 }) });

/** The same question, about the caller's value. */
function across(edge: Edge, state: State): State | undefined {
  const { value, path } = edge.isRecursive || isDeepField(state.value) ? widened(fromOperand(edge, state)) : state;
  const given = value.born < edge.callee.frozenBefore ? value : boundAt(edge, value);
  if (!given?.isInput) return undefined;
  const { wanted, flow } = state;
  return { value: given, path, wanted, flow, branch: undefined, next: state, by: edge, through: undefined };
}

/** No program spells out so many fields in a row: the search has been going round a cycle. */
function isDeepField(value: Unknown): boolean {
  let depth = 0;
  for (let holder = value.parent; holder && depth <= LONGEST_CHAIN; holder = holder.parent) depth++;
  return depth > LONGEST_CHAIN;
}

/** Asks about a field of a field as a path into what the call was given, so that no new values are made on each round. */
function fromOperand({ bindings }: Edge, state: State): State {
  let { value, path } = state;
  for (; value.parent && !bindings?.has(value); value = value.parent) path = path.under(value.key);
  return { ...state, value, path };
}
