/**
 * A summary is one run of a function: all that it read of the heap, and all that it left there. It stands in for any
 * later call that would read the same, whatever request makes it. Objects are compared by shape and input by its being
 * input, so a summary never mixes its callers, and using one changes no result. A costly function that keeps being called
 * in new ways is given the summary that fits best, as fitting.ts says.
 */
import type { Site } from '../project/site.js';
import type { Activation, Edge } from './activation.js';
import { Binder } from './binder.js';
import type { Code } from './code.js';
import { Copier } from './copier.js';
import { markWritten } from './fields.js';
import { COSTLY, keepVariant } from './fitting.js';
import type { Frame } from './frame.js';
import { afterCall } from './invoke.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { isPrimitive, Obj, Unknown } from './values.js';
import type { Call, Slot, Value } from './values.js';

export interface Summary {
  activation: Activation;
  /** The closure, the receiver, the request's state and the arguments. */
  operands: Value[];
  reads: [Slot, Value][];
  listed: [Obj | Unknown, Set<string>][];
  writes: [Slot, Value, Site | undefined][];
  result: Value;
  thrown: Value;
  throws: boolean;
  end: number;
}

/** A run of fewer steps is made again as fast as its summary is applied. */
const SHORTEST = 24;
/** Of the summaries for the same constants, this many of the latest are tried. */
const TRIED = 6;

export const FIRST_ARGUMENT = 5;

export const operandsOf = (m: Machine, closure: Value, { receiver, newTarget, tail, args }: Call): Value[] => [
  closure,
  receiver,
  m.request,
  newTarget,
  tail,
  ...args,
];

function keyOf(m: Machine, operands: Value[]): string {
  let key = m.heap.isInRequest ? '' : 'start-up';
  for (const value of operands)
    key += isPrimitive(value) ? `,${value}` : value instanceof Obj && m.heap.isFrozen(value) ? `#${value.born}` : '?';
  return key;
}

/** Keeps a summary of a call that is over, if that can save work. */
export function summarise(m: Machine, frame: Frame, result: Value, steps: number): void {
  const { activation, code } = frame;
  const isWorthIt =
    steps >= Math.min(COSTLY.each, SHORTEST + (activation.reads?.size ?? 0)) && (m.heap.isInRequest || code.runs > 1);
  const summary = isWorthIt && isRepeatable(frame) ? summaryOf(m, frame, result, 4 * steps) : undefined;
  if (summary) keep(m, code, summary, steps >= COSTLY.each);
}

/** The summary of a call whose postponed calls are yet to be made. */
export function forceSummary(m: Machine, frame: Frame, result: Value): Summary | undefined {
  const summary = summaryOf(m, frame, result, Infinity);
  if (summary && isRepeatable(frame)) keep(m, frame.code, summary, true);
  return summary;
}

const isRepeatable = ({ activation, code }: Frame): boolean =>
  !activation.isImpure && !activation.isStale && !code.module.isStandIn;

function keep(m: Machine, code: Code, summary: Summary, isCostly: boolean): void {
  const key = keyOf(m, summary.operands);
  const kept = (code.summaries ??= new Map<string, Summary[]>()).get(key) ?? [];
  code.summaries.set(
    key,
    [summary, ...kept.filter((one) => one.activation !== summary.activation && isValid(one))].slice(0, TRIED),
  );
  if (isCostly && !summary.throws) keepVariant(m, code, summary);
}

/** One that waits for an outer call's recursion is whole only inside that call. */
export const isValid = ({ activation }: Summary): boolean =>
  !activation.isStale && !(activation.waitsFor?.isOver && activation.waitsFor !== activation);

/** The caller goes on to change what the call has made, so the summary takes a copy, of at most `room` objects. */
function summaryOf(m: Machine, frame: Frame, result: Value, room: number): Summary | undefined {
  const { heap } = m;
  const { activation, closure, call, returns, thrown } = frame;
  const end = heap.tick();
  const copier = new Copier(m, activation.start, end, undefined, room);
  const changes = heap.changesSince(returns.fork, activation.start);
  const summary: Summary = {
    activation,
    operands: operandsOf(m, closure, call),
    reads: Array.from(activation.reads ?? [], ([slot, { value }]) => [slot, value]),
    listed: [...(activation.listed ?? [])],
    writes: Array.from(changes, ([slot, { after }]) => [slot, copier.copy(after), slot.site]),
    result: copier.copy(result),
    thrown,
    throws: heap.isDead,
    end,
  };
  heap.tick();
  return copier.finish() ? summary : undefined;
}

export function recall(
  m: Machine,
  closure: Obj,
  call: Call,
  edgeTo: (callee: Activation) => Edge,
): Value | typeof DECLINED {
  const operands = operandsOf(m, closure, call);
  for (const summary of closure.code?.summaries?.get(keyOf(m, operands)) ?? []) {
    const binder = isValid(summary) ? new Binder(m, summary) : undefined;
    if (binder?.bind(operands)) return apply(m, summary, binder, edgeTo(summary.activation));
  }
  return DECLINED;
}

export function apply(m: Machine, summary: Summary, binder: Binder, edge: Edge): Value {
  const { heap } = m;
  const { activation, writes, throws } = summary;
  binder.commit();
  edge.bindings = binder.bindings;
  edge.isRecursive = !activation.isOver;
  if (edge.isRecursive && activation.start < (heap.activation.waitsFor?.start ?? Infinity))
    heap.activation.waitsFor = activation;
  const copier = new Copier(m, activation.start, summary.end, edge, Infinity);
  for (const [formal, value, site] of writes) {
    const slot = binder.slotFor(formal);
    if (!slot) continue;
    if (slot.holder instanceof Unknown) markWritten(m, slot.holder);
    slot.site = site;
    slot.isEnumerable = formal.isEnumerable;
    heap.write(slot, copier.copy(value));
  }
  const [result, thrown] = [copier.copy(summary.result), copier.copy(summary.thrown)];
  copier.finish();
  if (activation.exit) heap.guard = { kind: 'after', parent: heap.guard, inner: activation.exit, edge };
  heap.isDead = throws;
  afterCall(m, edge, thrown);
  return result;
}
