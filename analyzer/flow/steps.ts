/** One step of the search: from what is asked of a value to what is then asked of each that flows into it. */
import type { Edge } from '../evaluate/activation.js';
import type { Guard, Inflow, Tally, Unknown } from '../evaluate/values.js';
import { ELEMENT, KEY } from '../ir.js';
import { DEEP, MAX_DOUBT } from '../models/limit.js';
import { COUNT, ITEMS, NUMERIC } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import { ceilingIn } from './comparisons.js';
import { behindPrefix, EFFECTS } from './effects.js';
import { accessOf, factsOn, limitOn, rootOf, tagsAround, within } from './facts.js';
import type { Facts } from './facts.js';
import { after, asForm, flowOf, precede } from './flow.js';
import type { Flow } from './flow.js';
import { Path } from './path.js';

/** Does the client control `wanted` of what is at `path` in the value? */
export interface State {
  value: Unknown;
  path: Path;
  wanted: Traits;
  /** What happens to it from here to the sink. */
  flow: Flow;
  /** What held where this value was chosen among others. */
  branch: Guard | undefined;
  /** The state that asked this one, and the way between them. */
  next: State | undefined;
  by: Inflow | Edge | undefined;
  /** For a summary's exit: the way through the callee. */
  through: State | undefined;
}

const [PICKED, PUT] = [flowOf({ picks: 1 }), flowOf({ picks: -1 })];
const REWRITTEN = flowOf({ prefix: '' });
/** Less than this is a test for emptiness or a header's length, not a limit. */
const SMALLEST_LIMIT = 100;
/** Less than this asks whether there is an item, or a pair of them. */
const SMALLEST_BATCH = 3;

export const firstState = (value: Unknown, path: Path, wanted: Traits): State => ({
  value,
  path,
  wanted,
  flow: flowOf({}),
  branch: undefined,
  next: undefined,
  by: undefined,
  through: undefined,
});

export function step(
  state: State,
  inflow: Exclude<Inflow, { kind: 'summary' | 'input' | 'stored' | 'shared' }>,
  visit: (state: State) => void,
): void {
  const { flow } = state;
  const isText =
    inflow.kind === 'text' || state.value.type === 'string' || (inflow.kind === 'effect' && inflow.effect === 'text');
  // A general run takes a text for any data, and so follows it into the branch for arrays too.
  const wanted = isText && flow.form === 'list' ? state.wanted & ~ITEMS : state.wanted;
  // The characters of a text, put together again, are that text.
  const isSpelled = isText && flow.gathered && state.path.first === ELEMENT && state.path.rest === Path.EMPTY;
  const path = isSpelled ? Path.EMPTY : state.path;
  const go = (path: Path, wanted: Traits, flow: Flow, branch = state.branch): void =>
    visit({ value: inflow.from, path, wanted, flow, branch, next: state, by: inflow, through: undefined });
  switch (inflow.kind) {
    case 'same':
      return go(path, wanted, flow, inflow.guard);
    case 'field': {
      const { key } = inflow;
      const isSize = key === 'length' || key === 'size';
      if (isSize && wanted & COUNT) go(Path.EMPTY, ITEMS, flow);
      // `req.query.length` is a parameter like any other; any other length only follows from the input.
      if (key === 'length' && !holdsParameters(inflow.from)) return;
      return go(
        path.under(key),
        isSize ? wanted & ~COUNT : wanted,
        key === ELEMENT ? after(PICKED, stopped(state)) : key === KEY ? after(PICKED, flow) : flow,
      );
    }
    case 'holds': {
      const { first, rest } = path;
      if (first === DEEP) return go(path, wanted, flow);
      const isAny = (first === ELEMENT && inflow.key !== KEY) || (inflow.key === ELEMENT && first !== KEY);
      return rest && (first === inflow.key || isAny)
        ? go(rest, wanted, first === ELEMENT || first === KEY ? after(PUT, flow) : flow)
        : undefined;
    }
    case 'effect': {
      const answer = EFFECTS[inflow.effect]({ wanted, path, call: inflow.call, operand: inflow.operand });
      const later = inflow.effect === 'stringified' || flow.prefix !== undefined ? flow : after(REWRITTEN, flow);
      return answer && go(answer.path ?? Path.EMPTY, answer.wanted, precede(later, answer.flow));
    }
    case 'text': {
      const { appends, prefix } = inflow;
      const changes = { gathered: appends, prefix: '', ...asForm('text', path) };
      return path.isWhole
        ? go(Path.EMPTY, appends ? wanted : behindPrefix(wanted, prefix), precede(flow, changes))
        : undefined;
    }
    case 'number':
      return path.isWhole ? go(Path.EMPTY, wanted & NUMERIC, flow) : undefined;
    case 'size':
      return path.isWhole && wanted & inflow.when
        ? go(Path.EMPTY, inflow.measure, precede(flow, keptWithin(inflow.tally)))
        : undefined;
  }
}

const holdsParameters = ({ key, parent }: Unknown): boolean =>
  /^\$?(?:query|params?|searchParams)$/.test(key) && parent?.isCarrier === true;

/** A running total of a stream's chunks that is compared with a limit stops the stream, and so guards every use. */
function stopped({ value: { totals }, flow }: State): Flow {
  for (const comparison of totals ?? []) {
    const bytes = ceilingIn(comparison);
    if (bytes !== undefined && !(bytes < SMALLEST_LIMIT))
      return { ...flow, streamLimit: { bytes, site: comparison.site } };
  }
  return flow;
}

/** A loop that compares a list's size with a number, and cuts the list, keeps a batch or a window of that size. */
function keptWithin(tally: Tally | undefined): Partial<Flow> | undefined {
  for (const comparison of tally?.isCut ? tally.checks : []) {
    const maxCount = ceilingIn(comparison);
    if (Number.isNaN(maxCount)) return { doubt: MAX_DOUBT };
    if (maxCount && maxCount >= SMALLEST_BATCH) return { maxCount, boundAt: comparison.site };
  }
  return undefined;
}

/** The state, less what the facts rule out. */
export function guarded(state: State, facts: Facts): State {
  if (!facts?.length) return state;
  if (factsOn(facts, rootOf(state.value)).length === 0) return state;
  const { root, fields: own } = accessOf(state.value);
  const fields = own.length > 0 ? [...own, ...state.path.keys] : state.path.keys;
  const tags = tagsAround(facts, { root, fields });
  const tagged = tags.length > 0 ? precede(state.flow, { tags }) : state.flow;
  const limit = limitOn(facts, root, fields);
  if (!limit) return { ...state, flow: tagged };
  const { wanted, flow } = within(limit, state.wanted, tagged.tags);
  // The same check is met again at each field on the way to its root, and must not be doubted twice.
  return { ...state, wanted, flow: precede(tagged, { ...flow, doubt: Math.max(0, (flow.doubt ?? 0) - tagged.doubt) }) };
}
