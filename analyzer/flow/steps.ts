/** One step backward: from a value to those that it is made of. */
import { UNKNOWN_TEXT } from '../fold/constant.js';
import type { Folder } from '../fold/folder.js';
import { ALWAYS, ELEMENT, KEY, THIS } from '../ir.js';
import type { GuardId, Instruction, InstructionOf } from '../ir.js';
import { instructionAt, Node } from '../link/graph.js';
import type { Call, Inflow, Site, Slot } from '../link/graph.js';
import { isList } from '../link/registry.js';
import { isPerRequest, LibraryToken, ObjectToken } from '../link/tokens.js';
import type { Token } from '../link/tokens.js';
import { NONE } from '../lists.js';
import { memoized } from '../memoized.js';
import { behindPrefix, EFFECTS } from './effects.js';
import type { Effect } from './effects.js';
import { after, asForm, flowOf, precede, UNCHANGED } from './flow.js';
import type { Flow } from './flow.js';
import { contradicts, follows } from './guards.js';
import { iterationOfCall, iterationsAround } from './iterations.js';
import type { Iteration } from './iterations.js';
import { keyOf } from './limits.js';
import { nameOf } from './names.js';
import { DEEP, Path } from './path.js';
import { COUNT, ITEMS, NUMERIC } from './traits.js';
import type { Traits } from './traits.js';

/** The question "can the client control `wanted` of `node.path`?", and how it came to be asked. */
export interface State {
  node: Node;
  path: Path;
  wanted: Traits;
  /** The conditions, in the node's frame, under which the value is used. */
  guard: GuardId;
  flow: Flow;
  /** The question that led to this one, nearer the sink. */
  next?: State;
  /** Where the value moves to another function or into an object. */
  move?: { kind: 'argument' | 'store'; site: Site; name: string };
  /** When a function's summary was applied: the way through that function, from its far end. */
  through?: State;
}

type Change = Partial<Pick<State, 'path' | 'wanted' | 'guard' | 'move'>> & { flow?: Partial<Flow> };

export type Visit = (state: State) => void;

// Every state is written out with all its fields in this order, so that the search meets only one shape.
export function firstState(node: Node, path: Path, wanted: Traits, guard: GuardId): State {
  return { node, path, wanted, guard, flow: UNCHANGED, next: undefined, move: undefined, through: undefined };
}

/** The same question about another value. */
export function passOn(state: State, node: Node, guard: GuardId, flow = state.flow, move?: State['move']): State {
  return { node, path: state.path, wanted: state.wanted, guard, flow, next: state, move, through: undefined };
}

function advance(state: State, node: Node, change: Change): State {
  return {
    node,
    path: change.path ?? state.path,
    wanted: change.wanted ?? state.wanted,
    guard: change.guard ?? state.guard,
    flow: precede(state.flow, change.flow),
    next: state,
    move: change.move,
    through: undefined,
  };
}

/** Operators whose result is as large as their operands make it. `%` and `&` are bounded by the right one. */
const GROWING = new Set(['+', '-', '*', '/', '**', '<<', '>>', '>>>', '|', '++', '--', '~']);
const PICKED = flowOf({ picks: 1 });
/** What it does to a flow that the value is put in an object, under a name or as an element. */
const storing = (changes: Partial<Flow>): Record<'field' | 'element', Flow> => ({
  field: flowOf(changes),
  element: flowOf({ ...changes, picks: -1 }),
});
const STORED = {
  onTheRequest: storing({ perRequest: true }),
  here: { ...storing({}), field: UNCHANGED },
  elsewhere: storing({ hops: 1 }),
};

export class Stepper {
  private readonly fillingOf = memoized(fillingOf);

  constructor(private readonly folder: Folder) {}

  /** Follows the node's own instruction. */
  instruction(state: State, made: Instruction, visit: Visit): void {
    const { node } = state;
    const { frame } = node;
    switch (made.op) {
      case 'load':
        return this.load(state, frame.node(made.object), keyOf(node, made), state.guard, visit);
      case 'phi':
        for (const { value, guard } of made.inputs)
          if (!contradicts(frame, state.guard, guard))
            visit(passOn(state, frame.node(value), laterOf(state, frame.node(value), guard)));
        return;
      case 'await':
        return visit(passOn(state, frame.node(made.value), state.guard));
      case 'outer':
        visit(passOn(state, frame.enclosing(1).node(made.value), made.parentGuard));
        return visit(passOn(state, frame.enclosing(made.depth).node(made.cell), ALWAYS));
      case 'concat':
        return this.concat(state, made, visit);
      case 'binary':
        if (made.operator === '-' || made.operator === '/') numeric(state, [made.left], visit);
        else if (GROWING.has(made.operator)) numeric(state, [made.left, made.right], visit);
        return;
      case 'unary':
        if (GROWING.has(made.operator)) numeric(state, [made.operand], visit);
    }
  }

  /** Follows an edge that linking added. */
  inflow(state: State, inflow: Extract<Inflow, { from: Node }>, visit: Visit): void {
    const guard = guardAt(state, inflow.from, inflow.site);
    if (inflow.kind === 'load') return this.load(state, inflow.from, inflow.key, guard, visit);
    const { from, row, call } = inflow;
    // A row that matched by name alone gives way to the receiver's own method.
    if (call && call.targets.length > 0 && row?.api.startsWith('*:') && !call.receiver?.tokens.some(isList)) return;
    const name = row?.effect ?? (inflow.kind === 'derive' ? 'text' : undefined);
    if (name && call) this.affect(state, EFFECTS[name], call, from, { guard }, visit);
    else visit(passOn(state, from, guard));
  }

  /** Follows what has been put in an object. */
  contents(state: State, token: Token, visit: Visit): void {
    const { path, wanted } = state;
    const { first, rest } = path;
    const onTheRequest = isPerRequest(token) ? STORED.onTheRequest : undefined;
    if (path.isWhole && wanted & ITEMS) this.size(state, token, visit);
    for (const { source, except, site, holder } of token.spreads ?? NONE)
      if (!isGuessed(holder) && !except.includes(first ?? '') && !isOverridden(token, first, site))
        visit(passOn(state, source, guardAt(state, source, site), after(onTheRequest?.field ?? UNCHANGED, state.flow)));
    if (first === undefined || !rest || token.stores.length === 0) return;

    const effect = token instanceof LibraryToken && token.call?.rows.find((row) => row.effect && !row.flows)?.effect;
    for (const { key, value, index, site, holder } of first === KEY || first === DEEP
      ? token.stores
      : token.storesAt(first)) {
      const from = first === KEY ? index : value;
      if (!from || isGuessed(holder)) continue;
      const stored = onTheRequest ?? (site.frame === state.node.frame ? STORED.here : STORED.elsewhere);
      const flow = first === ELEMENT ? stored.element : stored.field;
      const guard = guardAt(state, from, site);
      const move = { kind: 'store', site, name: key } as const;
      if (effect && token.call)
        this.affect({ ...state, path: rest }, EFFECTS[effect], token.call, from, { guard, flow, move }, visit);
      else
        visit({
          node: from,
          path: first === DEEP ? path : rest,
          wanted,
          guard,
          flow: after(flow, state.flow),
          next: state,
          move,
          through: undefined,
        });
    }
  }

  private affect(state: State, effect: Effect, call: Call, operand: Node, change: Change, visit: Visit): void {
    const { wanted, path, flow } = state;
    const answer = effect({ wanted, path, choices: flow.choices, call, operand, folder: this.folder });
    if (answer) visit(advance(state, operand, { ...change, ...answer, path: answer.path ?? Path.EMPTY }));
  }

  private load(state: State, object: Node, key: string, guard: GuardId, visit: Visit): void {
    const path = state.path.under(key);
    if ((key === 'length' || key === 'size') && state.wanted & COUNT)
      visit(advance(state, object, { wanted: ITEMS, guard }));
    // `req.query.length` is a parameter like any other; any other length only follows from the input.
    if (key === 'length' && !holdsParameters(object)) return;
    const wanted = state.wanted & ~(key === 'length' || key === 'size' ? COUNT : 0);
    const flow = key === ELEMENT ? after(PICKED, state.flow) : state.flow;
    const loaded = { node: object, path, wanted, guard, flow, next: state, move: undefined, through: undefined };
    visit(loaded);
    // No instruction makes a request or a socket, so the walk would never come to where their fields are found.
    for (const token of object.tokens)
      if (token.stores.length > 0 && (token instanceof LibraryToken || isPerRequest(token)))
        this.contents(loaded, token, visit);
  }

  private concat(state: State, { parts, appends }: InstructionOf<'concat'>, visit: Visit): void {
    if (!state.path.isWhole) return;
    const { frame } = state.node;
    const flow = { gathered: appends ?? false, ...asForm('text', state.path) };
    let prefix = '';
    for (const id of parts) {
      const part = frame.node(id);
      const made = part.instruction;
      if (made?.op !== 'const') {
        const wanted = appends ? state.wanted : behindPrefix(state.wanted, prefix);
        visit(advance(state, part, { wanted, path: Path.EMPTY, flow }));
      }
      if (prefix.length < 2) prefix += made?.op === 'const' ? String(made.value) : this.startOf(part);
    }
  }

  private startOf(node: Node): string {
    const [text = UNKNOWN_TEXT, another] = this.folder.texts(node);
    return another === undefined ? text : UNKNOWN_TEXT;
  }

  private size(state: State, token: Token, visit: Visit): void {
    for (const { extent, measure, site } of token instanceof ObjectToken ? this.fillingOf(token) : NONE)
      visit(advance(state, extent, { wanted: measure, path: Path.EMPTY, guard: guardAt(state, extent, site) }));
  }
}

function numeric(state: State, operands: number[], visit: Visit): void {
  const { node, path, wanted } = state;
  if (path.isWhole) for (const id of operands) visit(advance(state, node.frame.node(id), { wanted: wanted & NUMERIC }));
}

/** A collection is as large as the one that a loop or a `map` fills it from. */
function fillingOf(token: ObjectToken): Iteration[] {
  const call = token.site.frame.node(token.site.id).call;
  // One that each round makes anew does not grow with the rounds, unless it starts as a copy of the last.
  const madeWithin = token.spreads ? [] : iterationsAround(token.site, 1);
  const filling = token.stores
    .filter(({ key }) => key === ELEMENT)
    .flatMap(({ site }) => iterationsAround(site, 1).slice(0, 1))
    .filter(({ site }) => !madeWithin.some((around) => around.site.frame === site.frame && around.site.id === site.id));
  return [call && iterationOfCall(call), ...filling].filter((iteration) => iteration !== undefined);
}

const holdsParameters = (object: Node): boolean =>
  /^\$?(?:query|params?|searchParams)$/.test(nameOf(object)) && object.tokens.some(isPerRequest);

/** `{ ...given, depth }` has its own `depth`, whatever is given. */
function isOverridden(token: Token, key: string | undefined, spread: Site): boolean {
  if (key === undefined || key === ELEMENT) return false;
  const { frame, id } = spread;
  const made = instructionAt(spread);
  const stores = made.op === 'spread' && frame.node(made.object).made === token ? token.storesAt(key) : NONE;
  return stores.some(
    ({ key: stored, site }) =>
      stored === key && site.frame === frame && site.id > id && instructionAt(site).guard === made.guard,
  );
}

/** A store through a value that could be almost any object says little about any one of them. */
const isGuessed = (holder: Slot | undefined): boolean =>
  holder !== undefined && holder.isVague && !(holder instanceof Node && holder.param === THIS);

/** The guard under which `from` is used at `site`. */
export const guardAt = (state: State, from: Node, site: Site): GuardId =>
  from.frame === site.frame ? laterOf(state, from, instructionAt(site).guard) : ALWAYS;

/** Values never change, so a check that comes after a move, and before the use, still counts. */
const laterOf = (state: State, from: Node, guard: GuardId): GuardId =>
  from.frame === state.node.frame && follows(from.frame, state.guard, guard) ? state.guard : guard;
