import { EDGE, partition, type CharacterSet } from './characters.js';
import { longestMatch, termsOf, type Look, type Pattern, type Repeat, type Term } from './pattern.js';

/** The matcher, just after it has read one character of `set`. */
export interface State {
  id: number;
  set: CharacterSet;
  /** Two moves to one state are two ways of getting there, and the matcher tries both. */
  moves: Move[];
  /** Whether a match can end here. */
  accepts: boolean;
  /** Whether a match is sure whatever follows, so that the matcher never backtracks out of this state. */
  sure: boolean;
}

export interface Move {
  to: State;
  on: CharacterSet;
  /** False where something that the automaton cannot see, such as a lookahead, may forbid the move. */
  certain: boolean;
}

/** Has every path that the matcher can take, and perhaps more. */
export interface Automaton {
  start: State;
  /** The states in which the matcher skips characters on its way to the next place to try. */
  searching: State[];
  states: State[];
  /** False if some of the matcher's work is left out. */
  complete: boolean;
}

export class TooLarge extends Error {}

/** What must stand on either side of a place in the text. */
interface Guard {
  before: CharacterSet;
  after: CharacterSet;
  certain: boolean;
}

interface Position {
  set: CharacterSet;
  follow: Link[];
}

interface Link {
  position: Position;
  guard: Guard;
}

/** Glushkov's construction: where a term can begin and end, and the ways in which it matches nothing. */
interface Fragment {
  first: Link[];
  last: Link[];
  empty: Guard[];
}

const OPEN: Guard = { before: -1n, after: -1n, certain: true };
const DOUBTFUL: Guard = { ...OPEN, certain: false };
const NOTHING: Fragment = { first: [], last: [], empty: [OPEN] };

const MAX_LINKS = 200_000;

/** A count up to this is written out, and a longer one is read as a loop. Each copy can multiply a body's choices. */
function copiesOf(body: Term, insideLoop: boolean): number {
  // The search for ambiguity takes each pair of states on a cycle, so a cycle must stay small.
  if (body.kind === 'character') return insideLoop ? 12 : 256;
  const chooses = (term: Term): boolean => term.kind === 'choice' || (term.kind === 'repeat' && term.min < term.max);
  return termsOf(body).some(chooses) ? 3 : 32;
}

const SHORT_LOOKBEHIND = 32;

function both(left: Guard, right: Guard): Guard[] {
  if (left === OPEN || right === OPEN) return [left === OPEN ? right : left];
  const before = left.before & right.before;
  const after = left.after & right.after;
  return before && after ? [{ before, after, certain: left.certain && right.certain }] : [];
}

class Builder {
  readonly positions: Position[] = [];
  complete = true;
  private links = 0;
  private loopDepth = 0;
  /** The groups that are sure to have matched by the term being built. */
  private readonly captured: number[] = [];
  /** Set while a group is copied for a backreference, which reads the group's text without its assertions. */
  private copying = false;

  constructor(
    private readonly root: Term,
    private readonly allowed: CharacterSet,
  ) {}

  one(set: CharacterSet): Fragment {
    this.spend(1);
    const position: Position = { set, follow: [] };
    this.positions.push(position);
    const ends = [{ position, guard: OPEN }];
    return { first: ends, last: ends, empty: [] };
  }

  connect(last: Link[], first: Link[]): void {
    for (const { position, guard } of last) {
      for (const link of this.guarded(first, [guard])) position.follow.push(link);
    }
  }

  then(left: Fragment, right: Fragment): Fragment {
    this.connect(left.last, right.first);
    this.spend(left.empty.length * right.empty.length);
    return {
      first: [...left.first, ...this.guarded(right.first, left.empty)],
      last: [...right.last, ...this.guarded(left.last, right.empty)],
      empty: left.empty.flatMap((guard) => right.empty.flatMap((other) => both(guard, other))),
    };
  }

  build(term: Term): Fragment {
    switch (term.kind) {
      case 'character':
        return this.one(term.set & this.allowed);
      case 'capture': {
        const fragment = this.build(term.body);
        this.captured.push(term.index);
        return fragment;
      }
      case 'sequence':
        return term.terms.reduce((fragment, inner) => this.then(fragment, this.build(inner)), NOTHING);
      case 'choice':
        return either(term.terms.map((inner) => this.branch(inner)));
      case 'repeat':
        return this.repeat(term);
      case 'look':
        return this.copying ? NOTHING : this.look(term);
      case 'backreference':
        return this.backreference(term.indices);
    }
  }

  /** Builds a term whose groups say nothing about what comes after it. */
  private branch(term: Term): Fragment {
    const { length } = this.captured;
    const fragment = this.build(term);
    this.captured.length = length;
    return fragment;
  }

  private repeat({ body, min, max }: Repeat): Fragment {
    const copies = copiesOf(body, this.loopDepth > 0);
    const loops = max > copies;
    const required = Math.min(loops ? min - 1 : min, copies);
    this.loopDepth += Number(loops);
    let fragment = NOTHING;
    for (let count = 0; count < required; count++) fragment = this.then(fragment, this.branch(body));

    if (loops) {
      const loop = this.branch(body);
      this.loopDepth--;
      this.connect(loop.last, max === Infinity ? loop.first : this.guarded(loop.first, [DOUBTFUL]));
      // A required round may be empty, and a loop does not show the many ways to choose which: /^(a?){30}a{30}$/
      this.complete &&= min <= copies || loop.empty.length === 0;
      const first = min > 0 ? [...loop.first, ...this.guarded(loop.first, loop.empty)] : loop.first;
      fragment = this.then(fragment, { first, last: loop.last, empty: min > 0 ? loop.empty : [OPEN] });
      return min > required + 1 ? this.doubted(fragment) : fragment;
    }
    let optional = NOTHING;
    for (let count = min; count < max; count++) {
      optional = either([this.then({ ...this.branch(body), empty: [] }, optional), NOTHING]);
    }
    return this.then(fragment, optional);
  }

  private look({ body, behind, negate }: Look): Fragment {
    if (body.kind === 'character') {
      const set = negate ? ~body.set : body.set;
      return { ...NOTHING, empty: [behind ? { ...OPEN, before: set } : { ...OPEN, after: set }] };
    }
    if (!behind) return { first: this.branch(body).first, last: [], empty: [DOUBTFUL] };
    this.complete &&= termsOf(body).every((term) => longestMatch(term) <= SHORT_LOOKBEHIND);
    return { ...NOTHING, empty: [DOUBTFUL] };
  }

  private backreference(indices: number[]): Fragment {
    if (this.copying) {
      this.complete = false;
      return NOTHING;
    }
    this.copying = true;
    const groups = termsOf(this.root).filter((term) => term.kind === 'capture' && indices.includes(term.index));
    const copy = either(groups.map((group) => this.branch(group)));
    this.copying = false;
    const mayBeEmpty = copy.empty.length > 0 || !indices.some((index) => this.captured.includes(index));
    return this.doubted({ ...copy, empty: mayBeEmpty ? [OPEN] : [] });
  }

  private doubted({ first, last, empty }: Fragment): Fragment {
    return { first, last: this.guarded(last, [DOUBTFUL]), empty: empty.flatMap((guard) => both(guard, DOUBTFUL)) };
  }

  private guarded(links: Link[], guards: Guard[]): Link[] {
    this.spend(links.length * guards.length);
    return links.flatMap(({ position, guard }) =>
      guards.flatMap((other) => both(guard, other)).map((joint) => ({ position, guard: joint })),
    );
  }

  private spend(links: number): void {
    this.links += links;
    if (this.links > MAX_LINKS) throw new TooLarge();
  }
}

const either = (fragments: Fragment[]): Fragment => ({
  first: fragments.flatMap(({ first }) => first),
  last: fragments.flatMap(({ last }) => last),
  empty: fragments.flatMap(({ empty }) => empty),
});

/** The automaton of a search for the pattern in a text of `allowed` characters. Throws `TooLarge`. */
export function buildAutomaton(pattern: Pattern, allowed: CharacterSet): Automaton {
  const builder = new Builder(pattern.root, allowed);
  // A sticky pattern starts wherever its lastIndex says.
  const start = builder.one(pattern.sticky ? EDGE | allowed : EDGE);
  const skip = builder.one(pattern.sticky ? 0n : allowed);
  builder.connect(skip.last, skip.first);
  const search = builder.then(start, either([skip, NOTHING]));
  const { last } = builder.then(search, builder.build(pattern.root));

  const exits = new Map<Position, Guard[]>(builder.positions.map((position) => [position, []]));
  for (const { position, guard } of last) exits.get(position)?.push(guard);

  // A position becomes one state for each kind of character that its guards tell apart.
  const states: State[] = [];
  const statesAt = new Map<Position, State[]>();
  for (const [position, guards] of exits) {
    const dividers = new Set([...guards, ...position.follow.map(({ guard }) => guard)].map(({ before }) => before));
    const pieces = partition(position.set, dividers).map((set, index): State => {
      return { id: states.length + index, set, moves: [], accepts: false, sure: true };
    });
    states.push(...pieces);
    statesAt.set(position, pieces);
  }

  const acceptsBefore = new Map<State, CharacterSet>();
  for (const [position, guards] of exits) {
    for (const state of statesAt.get(position) ?? []) {
      for (const { position: target, guard } of position.follow) {
        if (!(guard.before & state.set)) continue;
        for (const to of statesAt.get(target) ?? []) {
          const on = to.set & guard.after;
          if (on) state.moves.push({ to, on, certain: guard.certain });
        }
      }
      const open = guards.filter(({ before }) => before & state.set);
      state.accepts = open.length > 0;
      acceptsBefore.set(
        state,
        open.reduce((set, { after, certain }) => (certain ? set | after : set), 0n),
      );
    }
  }
  const searching = skip.first.flatMap(({ position }) => statesAt.get(position) ?? []);
  const entry = start.first.flatMap(({ position }) => statesAt.get(position) ?? []);
  settleSureStates(states, acceptsBefore, allowed | EDGE);
  const origin: State = { id: states.length, set: EDGE, moves: [], accepts: false, sure: false };
  origin.moves = entry.flatMap(({ moves }) => moves);
  states.push(origin);
  return { start: origin, searching: pattern.sticky ? entry : searching, states, complete: builder.complete };
}

/** A state stays sure while each thing that can come next ends the match or leads to a sure state. */
function settleSureStates(states: State[], acceptsBefore: Map<State, CharacterSet>, anything: CharacterSet): void {
  for (let changed = true; changed;) {
    changed = false;
    for (const state of states.toReversed()) {
      if (!state.sure) continue;
      let handled = acceptsBefore.get(state) ?? 0n;
      for (const { to, on, certain } of state.moves) if (certain && to.sure) handled |= on;
      if (anything & ~handled) {
        state.sure = false;
        changed = true;
      }
    }
  }
}
