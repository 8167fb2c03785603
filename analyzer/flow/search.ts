/**
 * Walks backward from a sink to the input that reaches it. Inside a call it follows inflows. At a value that is older
 * than the call it goes up to each caller on its own, and at a value that a summary gave it goes through that summary
 * and comes back to the same call, so a shared helper never mixes its callers.
 */
import type { Activation, Edge } from '../evaluate/activation.js';
import { boundAt } from '../evaluate/binder.js';
import { isExhaustion, OutOfSteps } from '../evaluate/machine.js';
import type { Guard, Inflow, Moment, Unknown } from '../evaluate/values.js';
import { COUNT, ITEMS } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import type { Site } from '../project/site.js';
import { after, precede, subsumes } from './flow.js';
import { contradicts } from './guards.js';
import { Path } from './path.js';
import { firstState, guarded, step } from './steps.js';
import type { State } from './steps.js';

/** A step is one question about one value. Each sink has its own, and one that runs out is reported as undecided. */
const STEPS_FOR_A_SINK = 64_000;

/** It has this many more for each call that has got to it. */
const STEPS_FOR_A_CONTEXT = 800;
const STEP_FOR_A_CALLER = 0.25;
const PATHS_AT_A_VALUE = 16;

/** The walk has come to where input enters. */
export interface Arrival {
  state: State;
  origin: Extract<Inflow, { kind: 'input' | 'stored' }>;
  /** The call in which it did, and so the lifelines that it is on. */
  activation: Activation;
}

/** What a walk finds inside one call. */
interface Walk {
  /** The questions about values that the call was given. */
  exits: State[];
  arrivals: Omit<Arrival, 'activation'>[];
}

/** A walk through a summary. While it is open, a recursive use of it gets what has been found so far. */
interface Crossing extends Walk {
  path: Path;
  wanted: Traits;
  isOpen: boolean;
  isReentered: boolean;
}

/** The states that have been asked, so that none is asked again that can find no more. */
class Asked {
  private readonly states = new Map<Unknown, Map<Path, State[]>>();

  /** A value that is asked for this many fields is a node of some tree, and is then asked for all that is in it. */
  isWornOut({ value, path }: State): boolean {
    const byPath = this.states.get(value);
    return path.keys.length > 1 && byPath !== undefined && byPath.size >= PATHS_AT_A_VALUE && !byPath.has(path);
  }

  isNew(state: State): boolean {
    const { value, path, branch, wanted, flow } = state;
    let byPath = this.states.get(value);
    if (!byPath) this.states.set(value, (byPath = new Map()));
    const earlier = byPath.get(path);
    for (const other of earlier ?? [])
      if (
        (other.branch === branch || !other.branch) &&
        (other.wanted & wanted) === wanted &&
        subsumes(other.flow, flow)
      )
        return false;
    if (!earlier?.push(state)) byPath.set(path, [state]);
    return true;
  }
}

/** Round a cycle a path would grow for ever, so there it asks for all that is inside. */
const widened = (state: State): State => (state.path.keys.length > 1 ? { ...state, path: Path.DEEP } : state);

const guessed = (state: State): State => ({ ...state, path: Path.DEEP, flow: precede(state.flow, { doubt: 1 }) });

export class Search {
  private readonly crossings = new Map<Unknown, Crossing[]>();
  private readonly stepsBySink = new Map<Site, number>();
  private stepsLeft = 0;
  /** How often a walk has been given an open crossing's exits, and so may have missed some. */
  private partial = 0;

  /** `isComplete` is false if the steps ran out. */
  from(start: State, { site, activation, guard }: Moment): { arrivals: Arrival[]; isComplete: boolean } {
    const arrivals: Arrival[] = [];
    // All that is in a value, or its size, has far more ways in than one text has, and most of them say the same.
    const isBroad = start.path === Path.DEEP || (start.wanted & (ITEMS | COUNT)) !== 0;
    const asked = new Map<Edge, Asked>();
    const queue = [{ state: start, activation, guard }];
    const spare = this.stepsBySink.get(site) ?? (isBroad ? STEPS_FOR_A_SINK / 8 : STEPS_FOR_A_SINK);
    // No one call takes all that the others may need.
    const kept = spare / 2;
    this.stepsLeft = spare - kept + (isBroad ? STEPS_FOR_A_CONTEXT / 8 : STEPS_FOR_A_CONTEXT);
    try {
      for (const { state, activation, guard } of queue) {
        const walk = this.walk(state, activation, guard, false);
        for (const arrival of walk.arrivals) arrivals.push({ ...arrival, activation });
        for (const exit of walk.exits)
          for (const edge of activation.callers) {
            this.stepsLeft -= STEP_FOR_A_CALLER;
            const given = across(edge, exit, exit.next);
            if (given && (asked.get(edge) ?? asked.set(edge, new Asked()).get(edge))?.isNew(given))
              queue.push({
                state: { ...given, next: exit, by: edge, through: undefined },
                activation: edge.activation,
                guard: edge.guard,
              });
          }
      }
    } catch (error) {
      if (!isExhaustion(error)) throw error;
      return { arrivals, isComplete: false };
    } finally {
      this.stepsBySink.set(site, Math.min(spare, kept + Math.max(0, this.stepsLeft)));
    }
    return { arrivals, isComplete: true };
  }

  private walk(start: State, activation: Activation, guard: Guard | undefined, isSummary: boolean): Walk {
    const result: Walk = { exits: [], arrivals: [] };
    const asked = new Asked();
    const queue: State[] = [];
    const visit = (given: State): void => {
      if (--this.stepsLeft < 0) throw new OutOfSteps();
      if (given.wanted === 0 || !given.value.isInput) return;
      const state = guarded(
        guarded(
          given.value.isCyclic
            ? widened(given)
            : asked.isWornOut(given) && !given.value.isCarrier
              ? guessed(given)
              : given,
          guard,
        ),
        given.branch,
      );
      if (state.wanted !== 0 && asked.isNew(state)) queue.push(state);
    };

    visit(start);
    for (const state of queue) {
      const { born, inflows } = state.value;
      // What an earlier request left in the frozen heap is the same for every caller.
      const isGiven = born < activation.start && (isSummary || born >= activation.frozenBefore);
      if (isGiven) result.exits.push(state);
      for (const inflow of isGiven ? [] : inflows)
        if (inflow.kind === 'input' || inflow.kind === 'stored') result.arrivals.push({ state, origin: inflow });
        else if (inflow.kind === 'summary') this.cross(state, inflow, visit, result);
        else if (inflow.kind !== 'same' || !inflow.guard || !contradicts(guard, inflow.guard))
          step(state, inflow, visit);
    }
    return result;
  }

  private cross(
    state: State,
    { from, edge }: Inflow & { kind: 'summary' },
    visit: (state: State) => void,
    result: Walk,
  ): void {
    const { path, wanted } = edge.isRecursive ? widened(state) : state;
    const { exits, arrivals } = this.crossingOf(from, path, wanted, edge.callee);
    const onward = (inner: State): State => ({
      ...inner,
      flow: after(inner.flow, state.flow),
      branch: state.branch,
      next: state,
      by: undefined,
      through: inner,
    });
    for (const exit of exits) {
      const given = across(edge, onward(exit), state);
      if (given) visit({ ...given, branch: state.branch });
    }
    for (const { state: inner, origin } of arrivals) result.arrivals.push({ state: onward(inner), origin });
  }

  private crossingOf(value: Unknown, path: Path, wanted: Traits, callee: Activation): Walk {
    const all = this.crossings.get(value) ?? [];
    const known = all.find((one) => one.path === path && one.wanted === wanted);
    if (known) {
      known.isReentered ||= known.isOpen;
      if (known.isOpen) this.partial++;
      return known;
    }
    const crossing: Crossing = { path, wanted, exits: [], arrivals: [], isOpen: true, isReentered: false };
    this.crossings.set(value, [...all, crossing]);
    const { partial } = this;
    try {
      for (let count = -1; count < crossing.exits.length && (count < 0 || crossing.isReentered);) {
        count = crossing.exits.length;
        Object.assign(crossing, this.walk(firstState(value, path, wanted), callee, undefined, true));
      }
      crossing.isOpen = false;
      return crossing;
    } finally {
      // One that was cut short, or that rests on another which is still open, is no answer to keep.
      if (crossing.isOpen || (this.partial > partial && !crossing.isReentered)) this.crossings.set(value, all);
    }
  }
}

/** The same question, about the caller's value. */
function across(edge: Edge, state: State, next: State | undefined): State | undefined {
  const { value, path } = edge.isRecursive ? widened(fromOperand(edge, state)) : state;
  const given = boundAt(edge, value) ?? (value.born < edge.callee.frozenBefore ? value : undefined);
  const { wanted, flow, by, through } = state;
  return given?.isInput ? { value: given, path, wanted, flow, branch: undefined, next, by, through } : undefined;
}

/** Asks about a field of a field as a path into what the call was given, so that no new values are made on each round. */
function fromOperand({ bindings }: Edge, state: State): State {
  let { value, path } = state;
  for (; value.parent && !bindings?.has(value); value = value.parent) path = path.under(value.key);
  return { ...state, value, path };
}
