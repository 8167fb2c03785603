import { ALWAYS, THIS } from '../ir.js';
import { takesDispatch } from '../lifelines/callbacks.js';
import type { Reach } from '../lifelines/reach.js';
import type { Frame, Handler, Inflow, Invocation, Node } from '../link/graph.js';
import { isPerRequest, ObjectToken } from '../link/tokens.js';
import { NONE } from '../lists.js';
import { memoized } from '../memoized.js';
import { choicesAround } from './choices.js';
import { after, flowOf, precede, subsumes, UNCHANGED } from './flow.js';
import type { Flow } from './flow.js';
import type { Guards } from './guards.js';
import { inputRowAt } from './inputs.js';
import { accessOf, limitOn, within } from './limits.js';
import type { Limit } from './limits.js';
import type { Path } from './path.js';
import { limitFromHelper } from './schemas/helpers.js';
import { firstState, guardAt, passOn, Stepper } from './steps.js';
import type { State, Visit } from './steps.js';
import type { Traits } from './traits.js';

/** A step is one question about one value. Those in a summary count for the sink that is the first to need it. */
const STEPS = {
  forASink: 30_000,
  /** What sinks get once the package has spent its own allowance, as one where everything reaches everything will. */
  forALateSink: 3000,
  forAPackage: 400_000,
  afterAnInput: 3000,
  forEachHandler: 60,
};
/** A value asked for more fields than this is a node of some tree, whose fields lead back to it in endless ways. */
const MAX_PATHS_AT_A_NODE = 12;
const MAX_ARRIVALS_AT_A_HANDLER = 12;
/** Each hop mixes all who share the object, so a longer path is more likely made up than real. */
const MAX_HOPS = 6;
const MAX_NESTED_SUMMARIES = 60;

/** The walk has come to where input enters. */
export interface Arrival {
  state: State;
  origin: Extract<Inflow, { kind: 'input' | 'stored' }>;
}

interface Walk {
  /** For a summary: the questions that leave the function, by a parameter or otherwise. */
  exits: State[];
  arrivals: Arrival[];
  /** The budget ran out, so there may be more. */
  exhausted: boolean;
}

/**
 * Walks backward from a sink to the input that reaches it. A call is crossed by its callee's summary: which of the
 * function's parameters, or values outside it, its result comes from. A summary is worked out once and applied at each
 * call site on its own, so that a shared helper never mixes its callers.
 */
export class Search {
  private readonly stepper: Stepper;
  private readonly summaries = new Map<Frame, Map<Path, Map<Traits, Walk>>>();
  private readonly arrivalsAt = new Map<Handler, number>();
  private readonly accessOf = memoized(accessOf);
  private readonly handlingCallers = memoized(({ callers }: Frame) => callers.filter(({ handler }) => handler));
  private nesting = 0;
  private stepsLeft = 0;
  private stepsTaken = 0;
  private hasFinding = false;

  constructor(
    private readonly guards: Guards,
    private readonly reach: Reach,
    /** Whether the package has lifelines other than its exports. */
    private readonly hasRequests: boolean,
  ) {
    this.stepper = new Stepper(guards.folder);
  }

  from(start: State): Pick<Walk, 'arrivals' | 'exhausted'> {
    this.stepsLeft = this.stepsTaken < STEPS.forAPackage ? STEPS.forASink : STEPS.forALateSink;
    this.hasFinding = false;
    this.arrivalsAt.clear();
    const before = this.stepsTaken;
    const result = this.walk((visit) => visit(start));
    // Only the costly searches count, or a large package would run out just for being large.
    if (this.stepsTaken - before < STEPS.forALateSink) this.stepsTaken = before;
    return result;
  }

  private walk(begin: (visit: Visit) => void, scope?: Frame): Walk {
    const result: Walk = { exits: [], arrivals: [], exhausted: false };
    const seen = new Map<Node, State[]>();
    const queue: State[] = [];
    const visit: Visit = (asked) => {
      this.stepsLeft--;
      this.stepsTaken++;
      if (asked.wanted === 0 || isDeadEnd(asked.node) || asked.flow.hops > MAX_HOPS) return;
      const earlier = seen.get(asked.node);
      if (earlier && earlier.length >= MAX_PATHS_AT_A_NODE && asked.path.keys.length > 1 && !isRequestLike(asked))
        return;
      const state = this.guarded(asked);
      if (state.wanted === 0) return;
      if (earlier && isCovered(state, earlier)) return;
      if (earlier) earlier.push(state);
      else seen.set(state.node, [state]);
      queue.push(state);
    };

    begin(visit);
    for (let index = 0; index < queue.length; index++) {
      if (this.stepsLeft < 0) return { ...result, exhausted: true };
      const state = queue[index] as State;
      if (scope && leaves(state.node, scope)) result.exits.push(state);
      else this.expand(state, visit, result);
    }
    return result;
  }

  private expand(state: State, visit: Visit, result: Walk): void {
    const { node } = state;
    const made = node.instruction;
    if (node.param !== undefined) this.toCallers(state, node.param, visit);
    else if (made) this.stepper.instruction(state, made, visit);
    if (node.made) this.stepper.contents(state, node.made, visit);
    for (const inflow of node.inflows ?? NONE) {
      if (inflow.kind === 'input' || inflow.kind === 'stored') this.arrive({ state, origin: inflow }, result);
      else if (inflow.kind !== 'return') this.stepper.inflow(state, inflow, visit);
      else if (this.throughCallee(state, inflow.invocation, visit)) result.exhausted = true;
    }
  }

  private arrive(arrival: Arrival, result: Walk): void {
    const { origin, state } = arrival;
    const { flow, path } = state;
    if (origin.kind === 'input' && origin.type && !inputRowAt(origin.type, path.keys)) return;
    const count = origin.kind === 'input' ? (this.arrivalsAt.get(origin.handler) ?? 0) : 0;
    if (origin.kind === 'input') this.arrivalsAt.set(origin.handler, count + 1);
    if (count < MAX_ARRIVALS_AT_A_HANDLER) result.arrivals.push(arrival);
    if (origin.kind !== 'input' || (!origin.type && this.hasRequests)) return;
    if (flow.maxLength < Infinity || flow.doubt > 1) return;
    // The finding stands. What is left is to list its other lifelines, for as long as those keep turning up.
    if (!this.hasFinding) this.stepsLeft = Math.min(this.stepsLeft, STEPS.afterAnInput);
    else if (count === 0 && origin.type) this.stepsLeft += STEPS.forEachHandler;
    this.hasFinding = true;
  }

  private toCallers(state: State, param: number, visit: Visit): void {
    const { node } = state;
    const objects = param === THIS ? node.tokens.filter((token) => token instanceof ObjectToken) : NONE;
    // A method's callers lead to the same objects by a longer way.
    for (const token of objects) this.stepper.contents(state, token, visit);
    for (const invocation of objects.length > 0 ? this.handlingCallers(node.frame) : node.frame.callers) {
      const given = argumentOf(invocation, param);
      if (!given) continue;
      const { call, callee, handler } = invocation;
      if (handler && !this.mayServe(handler, state.flow)) continue;
      const guard = call?.frame === given.frame ? call.guard : ALWAYS;
      const move = call && !handler ? { kind: 'argument' as const, site: call, name: callee.fn.name } : undefined;
      visit(passOn(state, given, guard, after(this.flowAcross(invocation), state.flow), move));
    }
  }

  private mayServe(handler: Handler, { dispatches }: Flow): boolean {
    const lifelines = dispatches.length > 0 ? this.reach.lifelinesOf(handler) : undefined;
    return lifelines?.some((one) => dispatches.every((dispatch) => takesDispatch(one, dispatch))) ?? true;
  }

  private flowAcross(invocation: Invocation): Flow {
    if (invocation.guessed) return GUESSED;
    return this.reach.callbacks.isDispatch(invocation) ? flowOf({ dispatches: [invocation] }) : UNCHANGED;
  }

  /** Returns whether the summary is incomplete. */
  private throughCallee(asked: State, invocation: Invocation, visit: Visit): boolean {
    const state = limited(asked, limitFromHelper(invocation, asked.path.keys, this.guards.folder));
    if (state.wanted === 0) return false;
    const { callee, call, isNew } = invocation;
    const { exits, exhausted } = this.summaryOf(callee, state.path, state.wanted, isNew ?? false);
    const across = exits.length > 0 ? this.flowAcross(invocation) : UNCHANGED;
    for (const exit of exits) {
      const { param } = exit.node;
      const isOwnParam = param !== undefined && exit.node.frame === callee;
      const given = isOwnParam ? argumentOf(invocation, param) : exit.node;
      const node = given ?? (param === THIS && !isNew ? exit.node : undefined);
      if (!node) continue;
      const guard = node === exit.node ? exit.guard : call ? guardAt(state, node, call) : ALWAYS;
      const flow = after(after(across, exit.flow), state.flow);
      visit({ node, path: exit.path, wanted: exit.wanted, guard, flow, next: state, move: undefined, through: exit });
    }
    return exhausted;
  }

  private summaryOf(frame: Frame, path: Path, wanted: Traits, isNew: boolean): Walk {
    const byPath = this.summaries.get(frame) ?? new Map<Path, Map<Traits, Walk>>();
    const byTraits = byPath.get(path) ?? new Map<Traits, Walk>();
    const key = isNew ? ~wanted : wanted;
    const known = byTraits.get(key);
    if (known) return known;
    if (this.nesting >= MAX_NESTED_SUMMARIES) return { exits: [], arrivals: [], exhausted: true };
    // A recursive call adds nothing to what the function does without it, or near enough.
    byTraits.set(key, { exits: [], arrivals: [], exhausted: false });
    this.summaries.set(frame, byPath.set(path, byTraits));

    const { stepsLeft } = this;
    this.nesting++;
    const summary = this.walk((visit) => {
      const start = (node: Node, guard: number): State => firstState(node, path, wanted, guard);
      for (const { value, guard } of frame.fn.returns) visit(start(frame.node(value), guard));
      const instance = isNew ? frame.closure?.instance : undefined;
      if (instance) this.stepper.contents(start(frame.param(THIS), ALWAYS), instance, visit);
    }, frame);
    this.nesting--;
    // One that was cut short for want of steps deserves another try, unless it had most of them.
    if (this.stepsLeft < 0 && stepsLeft < STEPS.forASink / 2) byTraits.delete(key);
    else byTraits.set(key, summary);
    return summary;
  }

  /** The state, less what the checks on the way rule out. */
  private guarded(state: State): State {
    const { node, guard, path } = state;
    const facts = this.guards.at(node.frame, guard);
    if (!facts?.length) return state;
    const { root, fields } = this.accessOf(node);
    if (!facts.some((fact) => fact.root === root)) return state;
    const keys = fields.length > 0 ? [...fields, ...path.keys] : path.keys;
    const choices = choicesAround(facts, { root, fields: keys });
    const chosen = choices.length > 0 ? { ...state, flow: precede(state.flow, { choices }) } : state;
    return limited(chosen, limitOn(facts, root, keys));
  }
}

function limited(state: State, limit: Limit | undefined): State {
  if (!limit) return state;
  const { wanted, flow } = within(limit, state.wanted, state.flow.choices);
  // The same check is met again at each field on the way to its root, and must not be doubted twice.
  const doubt = Math.max(0, (flow.doubt ?? 0) - state.flow.doubt);
  return { ...state, wanted, flow: precede(state.flow, { ...flow, doubt }) };
}

const GUESSED = flowOf({ doubt: 1 });

const isRequestLike = ({ node }: State): boolean => node.tokens.some(isPerRequest);

const argumentOf = ({ args, receiver }: Invocation, param: number): Node | undefined =>
  param === THIS ? receiver : args[param];

const leaves = (node: Node, scope: Frame): boolean =>
  (node.param !== undefined && node.frame === scope) ||
  !node.frame.isInside(scope) ||
  (node.inflows?.some(({ kind }) => kind === 'input' || kind === 'stored') ?? false);

function isDeadEnd(node: Node): boolean {
  const op = node.instruction?.op;
  return op === 'const' || op === 'regex' || (op === 'cell' && !node.inflows);
}

function isCovered({ path, guard, wanted, flow }: State, earlier: State[]): boolean {
  for (const other of earlier)
    if (other.path === path && (other.guard === guard || other.guard === ALWAYS))
      if ((other.wanted & wanted) === wanted && subsumes(other.flow, flow)) return true;
  return false;
}
