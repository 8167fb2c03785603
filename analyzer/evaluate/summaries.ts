/**
 * A summary is one run of a function: all that it read of the heap, and all that it left there. It stands in for any
 * later call that would read the same, whatever request makes it. Objects are compared by shape and input by its being
 * input, so a summary never mixes its callers, and using one changes no result. A costly function that keeps being called
 * in new ways gets a more general one, as general.ts says.
 */
import type { Site } from '../project/site.js';
import type { Activation, Edge } from './activation.js';
import { noteIfIdle } from './background.js';
import { Binder } from './binder.js';
import type { Binding } from './binder.js';
import { CoarseCopier } from './coarse.js';
import type { Code } from './code.js';
import { Copier } from './copier.js';
import { isHeavy } from './effort.js';
import type { Frame } from './frame.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { afterCall } from './run.js';
import { isPrimitive, Obj } from './values.js';
import type { Call, Slot, Unknown, Value } from './values.js';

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
/** One of this many is worth a summary, however much it has read. */
const LONG = 100;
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
  const { activation, code, keep: keepGeneral } = frame;
  if (keepGeneral) m.memory.publish();
  if (keepGeneral) return keepGeneral(summaryOf(m, frame, result, Infinity) as Summary);
  const isWorthIt =
    steps >= Math.min(LONG, SHORTEST + (activation.reads?.size ?? 0)) &&
    (m.heap.isInRequest ? !isHeavy(code) : code.runs > 1);
  const summary = isWorthIt && isRepeatable(frame) ? summaryOf(m, frame, result, 4 * steps) : undefined;
  if (summary) keep(m, code, summary);
}

const isRepeatable = ({ activation, code }: Frame): boolean =>
  !activation.isImpure && !activation.isStale && !code.module.isStandIn;

function keep(m: Machine, code: Code, summary: Summary): void {
  const key = keyOf(m, summary.operands);
  const kept = (code.summaries ??= new Map<string, Summary[]>()).get(key) ?? [];
  code.summaries.set(
    key,
    [summary, ...kept.filter((one) => one.activation !== summary.activation && isValid(one))].slice(0, TRIED),
  );
  if (!m.heap.isInRequest) noteIfIdle(m, code, summary);
}

/** One that waits for an outer call's recursion is whole only inside that call. */
const isValid = ({ activation }: Summary): boolean =>
  !activation.isStale && !(activation.waitsFor?.isOver && activation.waitsFor !== activation);

/** The caller goes on to change what the call has made, so the summary takes a copy, of at most `room` objects. */
function summaryOf(m: Machine, frame: Frame, result: Value, room: number): Summary | undefined {
  const { heap } = m;
  const { activation, closure, call, returns, thrown } = frame;
  const end = heap.tick();
  const copier = new (frame.keep ? CoarseCopier : Copier)(m, activation.start, end, undefined, undefined, room);
  const changes = heap.changesSince(returns.fork, activation.start);
  const lasting = [...changes].filter(([slot]) => !heap.isFrozen(slot) || slot.writtenAt >= heap.frozenBefore);
  const writes = lasting.map(([slot, { after }]): Summary['writes'][0] => [slot, copier.copy(after), slot.site]);
  const copied = copier.copy(result);
  if (!copier.finish()) return undefined;
  return {
    activation,
    operands: operandsOf(m, closure, call),
    reads: [...(activation.reads ?? [])].flatMap(([slot, { value }]) =>
      frame.keep && heap.isFrozen(slot) ? [] : [[slot, value]],
    ),
    listed: [...(activation.listed ?? [])],
    writes,
    result: copied,
    thrown,
    throws: heap.isDead,
    end: heap.tick(),
  };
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

export function apply(m: Machine, summary: Summary, binder: Binding, edge: Edge): Value {
  const { heap } = m;
  const { activation, writes, throws } = summary;
  m.spend(writes.length);
  binder.commit();
  edge.bindings = binder.bindings;
  edge.isRecursive ||= !activation.isOver;
  if (!activation.isOver && activation.start < (heap.activation.waitsFor?.start ?? Infinity))
    heap.activation.waitsFor = activation;
  const copier = new Copier(m, activation.start, summary.end, edge, binder, Infinity);
  const values = writes.map(([, value]) => copier.copy(value));
  const [result, thrown] = [copier.copy(summary.result), copier.copy(summary.thrown)];
  copier.finish();
  writes.forEach(([formal, , site], index) => binder.write(formal, values[index], site));
  if (activation.exit) heap.guard = { kind: 'after', parent: heap.guard, inner: activation.exit, edge };
  heap.isDead = throws;
  afterCall(m, edge, thrown);
  return result;
}
