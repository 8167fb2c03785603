/** One run of one of the program's functions. */
import { trimmed } from '../trimmed.js';
import { Activation } from './activation.js';
import type { Edge } from './activation.js';
import { both, keeping } from './choices.js';
import type { Code } from './code.js';
import { append, arrayOf } from './collections.js';
import { arrive, mayThrow } from './control.js';
import { beginRun, charge, endRun, excuse, RunTooLong } from './effort.js';
import { define } from './fields.js';
import { Frame } from './frame.js';
import type { Fork } from './heap.js';
import { evaluate } from './interpreter.js';
import { GENERATOR } from './invoke.js';
import type { Machine } from './machine.js';
import { makePostponedCalls } from './recursion.js';
import { summarise } from './summaries.js';
import { callUnknown } from './unknown-calls.js';
import { isFunction, SOME_NUMBER } from './values.js';
import type { Call, Obj, Value } from './values.js';

/** What a call costs of the host's stack, counted in nested expressions. */
const DEPTH_OF_A_CALL = 4;

export function frameFor(m: Machine, closure: Obj, call: Call): Frame {
  const fork = m.heap.fork();
  const code = closure.code as Code;
  return new Frame(code, closure, call, new Activation(code, fork.time, m.heap.frozenBefore), fork, m.frame);
}

export function run(m: Machine, frame: Frame): Value {
  const { heap, frame: caller, steps, jumps } = m;
  const { activation: outer, guard } = heap;
  const { activation, code, closure, call } = frame;
  const { fork } = frame.returns;
  beginRun(m, frame);
  fork.guard = heap.guard = undefined;
  heap.activation = activation;
  m.frame = frame;
  m.depth += DEPTH_OF_A_CALL;
  // Start-up runs most functions once, and their summaries would be of no use.
  activation.isImpure = activation.isBlind = !heap.isInRequest && code.runs === 0 && outer.isImpure;
  code.runs++;
  if (heap.isInRequest) code.isServed = true;
  else code.startsUp = true;
  code.active.push(frame);
  m.settings.onlooker?.enters?.(m, call);
  bindParameters(m, frame);
  let result = withinItsSteps(m, frame, fork, runBody);
  code.active.pop();
  if (frame.yields && !heap.isDead) {
    define(m, frame.yields, GENERATOR, arrayOf(m, [closure, call.receiver, result, ...call.args]));
    result = frame.yields;
  }
  activation.exit = heap.guard;
  if (heap.isInRequest) charge(m);
  else code.spent += m.steps - steps;
  if (frame.postponed) withinItsSteps(m, frame, heap.fork(), () => void makePostponedCalls(m, frame, result));
  activation.isOver = true;
  if (frame.sent === undefined) summarise(m, frame, result, m.steps - steps);
  if (heap.isInRequest) endRun(m);
  else excuse(caller, m.steps - steps);
  heap.compact(fork);
  [m.frame, m.site, m.jumps, heap.activation] = [caller, call.site, jumps, outer];
  m.depth -= DEPTH_OF_A_CALL;
  heap.guard = both(guard, activation.exit);
  if (activation.reads)
    for (const [slot, { value, writtenAt }] of activation.reads)
      if (slot.born < outer.start) heap.note(slot, value, writtenAt);
  if (activation.listed) for (const [holder, keys] of activation.listed) heap.noteListing(holder, () => keys);
  activation.reads = activation.listed = undefined;
  activation.beats &&= trimmed(activation.beats);
  return result;
}

/** If the work takes too many steps, what it has written since the fork is undone, and it gives what unknown code would. */
function withinItsSteps(m: Machine, frame: Frame, fork: Fork, work: (m: Machine, frame: Frame) => Value): Value {
  const { heap, depth, request } = m;
  try {
    return work(m, frame);
  } catch (error) {
    if (!(error instanceof RunTooLong)) throw error;
    const { code, call } = frame;
    heap.rewind(fork);
    Object.assign(m, { depth, request, timing: 'now', frame });
    Object.assign(frame, { postponed: undefined, isGivenUp: true });
    m.leaveUndecided(
      code.module.isStandIn ? call.site : code.site,
      'following this function ran out of steps, so some of it was not looked at',
    );
    return callUnknown(m, undefined, { ...call, args: call.args.filter((arg) => !isFunction(arg)) });
  }
}

/** What the caller takes over from any call, be it run or recalled. */
export function afterCall(m: Machine, edge: Edge, thrown: Value): void {
  const { waitsFor, beats, isStale } = edge.callee;
  const { activation } = m.heap;
  if (waitsFor && !waitsFor.isOver && waitsFor.start < (activation.waitsFor?.start ?? Infinity))
    activation.waitsFor = waitsFor;
  if (isStale) activation.isStale = true;
  if (edge.callee.usesStore) activation.usesStore = true;
  mayThrow(m, thrown);
  if (beats || edge.callee.storeGuards || edge.timing !== 'now' || !activation.code) m.beat(edge);
}

function bindParameters(m: Machine, frame: Frame): void {
  const { code, call, activation } = frame;
  const { params, rest, self, arguments: all, newTarget, types, isGenerator } = code.ir;
  const { args, tail } = call;
  const gathered = (from: number): Obj => {
    const list = arrayOf(m, args.slice(from));
    if (tail === undefined) return list;
    define(m, list, 'length', SOME_NUMBER);
    append(m, list, tail);
    return list;
  };
  for (let index = 0; index < params.length; index++)
    frame.declare(index, index < args.length ? args[index] : tail, activation.start);
  if (rest !== undefined) frame.declare(rest, gathered(params.length), activation.start);
  if (self !== undefined) frame.declare(self, call.receiver, activation.start);
  if (all !== undefined) frame.declare(all, gathered(0), activation.start);
  if (newTarget !== undefined) frame.declare(newTarget, call.newTarget, activation.start);
  if (isGenerator) frame.yields = arrayOf(m);
  if (types.length > 0) m.injector.refineParameters(frame);
}

/** Runs a function's or a file's body, and then the callbacks that were put off until its end. */
export function runBody(m: Machine, frame: Frame): Value {
  const { heap } = m;
  const { body, isAsync } = frame.code.ir;
  const last = body.op === 'block' ? body.items.at(-1) : body;
  let result: Value;
  // Most functions return at their end alone, where there is nothing to join.
  if (last?.op === 'return' && (body.op !== 'block' || body.fresh.length === 0)) {
    if (body.op === 'block')
      for (let index = 0; index < body.items.length - 1 && !heap.isDead; index++)
        evaluate(m, body.items[index] as typeof body);
    result = heap.isDead ? undefined : evaluate(m, last.value);
    if (result === m.rejected) heap.isDead = frame.rejects = true;
  } else evaluate(m, body);
  result = keeping(arrive(m, frame.returns, result), (one) => one !== m.rejected);
  const throws = heap.isDead;
  heap.isDead = false;
  for (let index = 0; index < (frame.waiting?.length ?? 0); index++) frame.waiting?.[index]?.();
  if (!throws) return result;
  if (isAsync || frame.rejects) {
    heap.guard = undefined;
    return m.rejected;
  }
  heap.isDead = true;
  return undefined;
}
