/**
 * Bounds how often a costly function is run. The more runs it has had for calls of one outline, the less a summary has
 * to agree with the next such call: first it may differ in data, then in the objects that it was given, and at last in
 * where it had input. That last step is reported as undecided.
 */
import { memoized } from '../memoized.js';
import { idOf } from '../project/site.js';
import type { Activation, Edge } from './activation.js';
import type { Code } from './code.js';
import { Fitter, SMALLEST_LIMIT } from './fitter.js';
import { holdsBehaviour } from './folding.js';
import { afterCall } from './invoke.js';
import { DECLINED, OutOfSteps } from './machine.js';
import type { Machine } from './machine.js';
import { apply, FIRST_ARGUMENT, isValid, operandsOf } from './summaries.js';
import type { Summary } from './summaries.js';
import { callUnknown } from './unknown-calls.js';
import { inputIn } from './unknowns.js';
import { isFunction, isInput, isPrimitive, membersOf, Obj, Unknown } from './values.js';
import type { Call, Moment, Value } from './values.js';

/** A function is costly if a run takes this many steps on average, once its runs have taken this many in all. */
export const COSTLY = { each: 100, inAll: 1500 };
/** What start-up computes may be a route's name, so there it takes more, unless the function talks to a store. */
const COSTLY_AT_START_UP = 2000;
/** After this many runs, a summary with each kind of difference will do. */
const RUNS_BEFORE = { misfits: 2, strangers: 4, lostInputs: 10 };
/** A function loses no input until its runs have taken this many steps. */
const STEPS_BEFORE_LOSS = 150_000;
/** After this many steps a handler is in a hurry: it takes what summaries there are, and repeats a loop only for new input. */
export const STEPS_AT_LEISURE = 15_000;
/** What a handler that has come to be in a hurry has left for each function's own work. */
const STEPS_IN_A_HURRY = 2500;
/** This many of the latest summaries are tried. */
const TRIED = 5;

/** The summaries for calls of one outline. */
export interface Variants {
  runs: number;
  summaries: Summary[];
}

/** What two calls must have in common: the functions and the limits that they are given, and which operands are input. */
function outlineOf({ heap }: Machine, operands: readonly Value[]): string {
  const nameOf = (value: Value): string =>
    value instanceof Obj && value.code
      ? `${value.code.id}@${heap.isFrozen(value) ? value.born : value.code.module.record.born}`
      : '';
  const outline = (value: Value): string => {
    // A schema is a set of limits.
    if (value instanceof Unknown && value.call && value.api?.base?.module.endsWith('#Schema'))
      return idOf(value.call.site);
    if (!(value instanceof Obj))
      return isInput(value)
        ? '?'
        : typeof value === 'number' && value >= SMALLEST_LIMIT && heap.isInRequest
          ? String(value)
          : '';
    if (heap.isFrozen(value) || value.proto instanceof Obj)
      return `#${heap.isFrozen(value) ? value.born : (value.proto as Obj).born}`;
    return (
      nameOf(value) + Array.from(value.captures ?? value.slots?.values() ?? [], (slot) => nameOf(slot.value)).join('')
    );
  };
  return (
    (heap.isInRequest ? '' : 'start-up') +
    operands
      .map((operand) => [...new Set(membersOf(operand).map(outline))].sort().join(''))
      .join()
      .replace(/,+$/, '')
  );
}

export function keepVariant(m: Machine, code: Code, summary: Summary): void {
  const key = outlineOf(m, summary.operands);
  const { runs = 0, summaries = [] } = code.costly?.get(key) ?? {};
  const others = summaries.filter(({ activation }) => activation !== summary.activation && !activation.isStale);
  const isNew = !summaries.some(({ activation }) => activation === summary.activation);
  (code.costly ??= new Map()).set(key, { runs: runs + Number(isNew), summaries: [summary, ...others].slice(0, TRIED) });
}

const distanceOf = ({ misfits, strangers, lostInputs }: Fitter): number => lostInputs * 1e6 + strangers * 1e3 + misfits;

export function recallFitting(
  m: Machine,
  closure: Obj,
  call: Call,
  edgeTo: (callee: Activation) => Edge,
): Value | typeof DECLINED {
  const code = closure.code as Code;
  const isRecursing = m.frame.recursions !== undefined;
  // A function that has outlasted a handler's leisure before would do so again.
  if (m.heap.isInRequest && code.costliest > m.leisure) m.hurriesAt = Math.min(m.hurriesAt, m.steps - 1);
  const isHurried = m.steps > m.hurriesAt;
  if (!isRecursing && !isHurried && (code.spent < COSTLY.inAll || code.spent < code.runs * COSTLY.each))
    return DECLINED;
  const operands = operandsOf(m, closure, call);
  const { runs = 0, summaries = [] } = code.costly?.get(outlineOf(m, operands)) ?? {};
  const mayDiffer =
    m.heap.isInRequest ||
    isRecursing ||
    code.spent >= code.runs * COSTLY_AT_START_UP ||
    summaries[0]?.activation.usesStore;
  const idle =
    mayDiffer &&
    !m.settings.takesStoredData &&
    summaries.find((summary) => !summary.activation.isStale && isIdle(summary));
  if (idle && !operands.some((operand) => holdsInput(m, operand))) return skip(m, edgeTo(idle.activation));
  const isLax = isHurried || runs >= RUNS_BEFORE.strangers;
  let best: Fitter | undefined;
  for (const summary of mayDiffer ? summaries : []) {
    if (isLax ? summary.activation.isStale : !isValid(summary)) continue;
    const fitter = new Fitter(m, isHurried ? aboutInput(summary) : summary);
    if ((fitter.fit(operands, isLax) || isLax) && (!best || distanceOf(fitter) < distanceOf(best))) best = fitter;
    if (isHurried ? best?.lostInputs === 0 : best?.isCovered && (best.misfits === 0 || isLax)) break;
  }
  if (
    !best ||
    (best.misfits > 0 && !isLax && runs < RUNS_BEFORE.misfits) ||
    (best.lostInputs > 0 &&
      (isHurried
        ? runs < (best.lostAtHand > 0 ? RUNS_BEFORE.lostInputs : RUNS_BEFORE.strangers)
        : runs < RUNS_BEFORE.lostInputs || code.spent < STEPS_BEFORE_LOSS))
  )
    return DECLINED;
  return applyFitted(m, best, edgeTo(best.summary.activation), best.lostInputs > 0);
}

/** The part of a summary that has to do with input: what it has read on the way to some, and where it has put some. */
const aboutInput = memoized((summary: Summary): Summary => {
  const leading = new Set<unknown>();
  const leads = (value: Value): boolean =>
    membersOf(value).some(
      (one) =>
        isInput(one) || leading.has(one) || (one instanceof Obj && one.captures?.some((slot) => leading.has(slot))),
    );
  const writes = summary.writes.filter(([, value]) => holdsAnyInput(value, new Set()));
  for (const [slot] of writes) leading.add(slot.holder ?? slot);
  // An object is read before its fields are, so backward the fields come first. Arguments may have new input.
  const reads = summary.reads
    .toReversed()
    .filter(([slot, value]) =>
      leads(value) ? leading.add(slot.holder ?? slot) : summary.operands.slice(FIRST_ARGUMENT).includes(slot.holder),
    );
  return {
    ...summary,
    reads: reads.reverse(),
    writes,
    listed: summary.listed.filter(([holder]) => leading.has(holder)),
  };
}, new WeakMap());

const holdsAnyInput = (value: Value, seen: Set<Obj>): boolean =>
  membersOf(value).some((one) => {
    if (!(one instanceof Obj) || one.proto !== undefined) return isInput(one);
    return (
      seen.size < seen.add(one).size && [...(one.slots?.values() ?? [])].some((slot) => holdsAnyInput(slot.value, seen))
    );
  });

/** Whether a run was given no input, and has left nothing behind but plain data. */
const isIdle = memoized(
  ({ operands, reads, writes, result }: Summary): boolean =>
    ![...operands, result, ...reads.map(([, value]) => value)].some(isInput) &&
    ![result, ...writes.map(([, value]) => value)].some((value) =>
      membersOf(value).some((one) => holdsBehaviour(one, 3)),
    ),
  new WeakMap(),
);

/** In the variables of a closure too, though not in the state of the request. */
function holdsInput(m: Machine, value: Value): boolean {
  if (!m.heap.isInRequest || value === m.request) return false;
  const captured = membersOf(value).flatMap(
    (one) => (one instanceof Obj && !m.heap.isFrozen(one) && one.captures) || [],
  );
  return [value, ...captured.map((slot) => m.heap.read(slot))].some((one) => inputIn(m, one));
}

/** A call that has no part in any input only has to be known to happen. */
function skip(m: Machine, edge: Edge): Value {
  edge.bindings = new Map();
  afterCall(m, edge, undefined);
  return m.unknown(edge.callee.usesStore ? { kind: 'store' } : undefined);
}

/** Applies the summary of the outer call of a recursion, as far as it fits. */
export function recallLoosely(
  m: Machine,
  summary: Summary,
  closure: Obj,
  call: Call,
  { site, activation, guard, loops }: Moment,
  isForced: boolean,
): Value | typeof DECLINED {
  const fitter = new Fitter(m, summary);
  fitter.fit(operandsOf(m, closure, call), true);
  if (fitter.lostOperands > 0 && !isForced) return DECLINED;
  const edge: Edge = {
    site,
    activation,
    guard,
    loops,
    callee: summary.activation,
    timing: 'now',
    bindings: undefined,
    isRecursive: true,
  };
  summary.activation.callers.push(edge);
  // What the rounds store for each other has been seen in those that were run.
  return applyFitted(m, fitter, edge, fitter.lostOperands > 0);
}

function applyFitted(m: Machine, fitter: Fitter, edge: Edge, isLossy: boolean): Value {
  if (isLossy) m.leaveUndecided(edge.site, 'this function is given input in too many ways to follow them all');
  const result = apply(m, fitter.summary, fitter, edge);
  // A constant that came of other data may be another here.
  return distanceOf(fitter) > 0 && isPrimitive(result) ? m.join(result, m.unknown()) : result;
}

/**
 * Runs a call with steps of its own, so that one function which needs too many does not end the whole handler. If it
 * does need more, the rest of it is unknown code.
 */
export function inAHurry(m: Machine, call: Call, run: () => Value): Value {
  const { steps } = m;
  if (steps > m.givesUpAt) throw new OutOfSteps();
  let result: Value;
  const isDone = m.within(STEPS_IN_A_HURRY, () => void (result = run()));
  if (m.steps - steps >= COSTLY.each) m.stepLimit += m.steps - steps;
  if (isDone) return result;
  if (m.steps > m.givesUpAt) throw new OutOfSteps();
  m.leaveUndecided(
    (m.site = call.site),
    'following this call ran out of steps, so some of what it does was not looked at',
  );
  return callUnknown(m, undefined, { ...call, args: call.args.filter((arg) => !isFunction(arg)) });
}
