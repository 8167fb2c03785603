/** Calls: finds what is called, and runs the program's own functions. */
import { Activation } from './activation.js';
import type { Edge } from './activation.js';
import { isBackgroundWork } from './background.js';
import { both, keeping, objectsIn, usable } from './choices.js';
import type { Code } from './code.js';
import { append, arrayOf, forEachItem } from './collections.js';
import { getAt } from './computed.js';
import { BASE } from './constants.js';
import { arrive } from './control.js';
import { baseOf, define, find, get, getPath, own, TARGET, TRAPS } from './fields.js';
import { inAHurry, recallFitting } from './fitting.js';
import { Frame } from './frame.js';
import type { Fork } from './heap.js';
import { evaluate } from './interpreter.js';
import { callBuiltIn, callLibrary } from './library.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { makePostponedCalls, postponeIfRecursive } from './recursion.js';
import { recall, summarise } from './summaries.js';
import { callUnknown } from './unknown-calls.js';
import { ABSENT, Choice, HIDDEN, isNullish, isPrimitive, membersOf, Obj, SOME_NUMBER, Unknown } from './values.js';
import type { Call, Moment, Single, Value } from './values.js';

/** A promise is taken to be its value; this is one that has failed for sure. */
export const REJECTED = new Obj('object', 0, undefined as never);

/** The slot in which a generator's yields keep the call that made them, for `next` to make again. */
export const GENERATOR = `${HIDDEN}generator`;

/** What a call costs of the host's stack, counted in nested expressions. */
const DEPTH_OF_A_CALL = 4;

export function invoke(m: Machine, callee: Value, call: Call, isOptional = false): Value {
  if (m.heap.isDead) return undefined;
  m.site = call.site;
  if (callee instanceof Obj) {
    const { onlooker } = m.settings;
    if (callee.code && onlooker?.invokes)
      return onlooker.invokes(m, callee, call, () => enter(m, callee, call, m.moment()));
    if (callee.code) return enter(m, callee, call, m.moment());
    if (callee.native) return callee.native(m, call, callee);
    if (callee.kind === 'proxy') return throughProxy(m, callee, call);
    // A composed list of middleware is taken to be that list.
    if (callee.kind === 'array')
      return void forEachItem(m, callee, (item) => void invoke(m, item, call), { isSilent: true });
    const base = baseOf(m, callee);
    return base === undefined ? callUnknown(m, undefined, call) : invoke(m, base, call);
  }
  if (callee instanceof Unknown) return callLibrary(m, callee, call);
  if (callee instanceof Choice) {
    const targets = isOptional
      ? callee
      : keeping(
          usable(callee),
          (one) => !isPrimitive(one) && !(one instanceof Obj && one.kind !== 'function' && one.kind !== 'proxy'),
        );
    return m.forEachMember(targets, (one) => invoke(m, one, call, isOptional));
  }
  return isOptional ? undefined : callUnknown(m, undefined, call);
}

function throughProxy(m: Machine, proxy: Obj, call: Call): Value {
  const [target, trap] = [own(m, proxy, TARGET), getPath(m, own(m, proxy, TRAPS), ['apply'])];
  return isNullish(trap) ? invoke(m, target, call) : m.call(trap, [target, call.receiver, arrayOf(m, call.args)]);
}

/** Calls the method that `holder` has under the key. The receiver is the holder, but for `super.method()`. */
export function invokeMethod(m: Machine, holder: Value, key: Value, call: Call, isOptional = false): Value {
  // A promise is its value, so what follows it runs once, whichever value that is.
  if (holder instanceof Choice && (key === 'then' || key === 'catch' || key === 'finally')) {
    const result = callBuiltIn(m, key, undefined, call);
    if (result !== DECLINED) return result;
  }
  if (holder instanceof Choice)
    return m.forEachMember(isOptional ? holder : objectsIn(holder), (one) =>
      isOptional && isNullish(one)
        ? undefined
        : invokeMethod(m, one, key, call.receiver === holder ? { ...call, receiver: one } : call, isOptional),
    );
  if (key instanceof Choice)
    return m.forEachMember(usable(key), (one) =>
      invokeMethod(m, holder, one, isPrimitive(one) ? { ...call, name: String(one) } : call, isOptional),
    );
  if (!isPrimitive(key)) return invoke(m, getAt(m, holder, key), call, isOptional);
  const name = String(key);
  const isOwn = holder instanceof Obj && holder.kind !== 'proxy';
  const method = isOwn ? find(m, holder, name, call.receiver) : ABSENT;
  if (method !== ABSENT && !(method instanceof Choice && method.members.includes(ABSENT)))
    return invoke(m, method, call, isOptional);
  const isBuiltIn =
    method === ABSENT && (isOwn ? baseOf(m, holder) === undefined : !(holder instanceof Obj) && !hasMembers(holder));
  const result = isBuiltIn ? callBuiltIn(m, name, undefined, call) : DECLINED;
  return result === DECLINED ? invoke(m, get(m, holder, name, call.receiver), call, isOptional) : result;
}

const hasMembers = (holder: Single): boolean =>
  holder instanceof Unknown && holder.type !== 'string' && holder.type !== 'number' && holder.type !== 'boolean';

export function construct(m: Machine, callee: Value, call: Call, newTarget?: Value): Value {
  return m.forEachMember(usable(callee), (one) => {
    const made = { ...call, receiver: undefined, newTarget: newTarget ?? one };
    if (!(one instanceof Obj) || !one.code) return invoke(m, one, made);
    const instance = m.object();
    instance.proto = membersOf(get(m, made.newTarget, 'prototype')).find((prototype) => typeof prototype === 'object');
    m.injector.noteInstance(one, instance);
    const result = invoke(m, one, { ...made, receiver: instance });
    const isObject = (value: Single): boolean =>
      value instanceof Obj || (value instanceof Unknown && value.api !== undefined);
    return m.join(...membersOf(result).map((value) => (isObject(value) ? value : instance)));
  });
}

export function invokeSuper(m: Machine, parent: Value, call: Call): Value {
  const { receiver } = call;
  const result = invoke(m, parent, { ...call, newTarget: m.frame.call.newTarget ?? parent });
  const base = membersOf(result).find((one) => one instanceof Unknown);
  if (base && receiver instanceof Obj && membersOf(parent).some((one) => one instanceof Unknown))
    define(m, receiver, BASE, base);
  return receiver;
}

/** Calls one of the program's functions: by a summary that fits, or else by running it. */
export function enter(m: Machine, closure: Obj, call: Call, moment: Moment, sent?: Value): Value {
  const code = closure.code as Code;
  const { timing } = m;
  m.timing = 'now';
  if (code.buildsServer && m.isBuilt) return m.unknown();
  if (!m.heap.isInRequest && isBackgroundWork(m, code, call)) return m.unknown();
  const placeholder = postponeIfRecursive(m, closure, call, moment);
  if (placeholder) return placeholder;
  const edgeTo = (callee: Activation): Edge => {
    const { site, activation, guard, loops } = moment;
    const edge: Edge = { site, activation, guard, loops, callee, timing, bindings: undefined, isRecursive: false };
    callee.callers.push(edge);
    if (!activation.code && m.request) m.seen.handlings.set(edge, { edge, closure, call });
    return edge;
  };
  const recalled = code.summaries && sent === undefined ? recall(m, closure, call, edgeTo) : DECLINED;
  if (recalled !== DECLINED) return recalled;
  const fitted = code.costly && sent === undefined ? recallFitting(m, closure, call, edgeTo) : DECLINED;
  if (fitted !== DECLINED) return fitted;
  const fork = m.heap.fork();
  const edge = edgeTo(new Activation(code, fork.time, m.heap.frozenBefore));
  return m.steps > m.hurriesAt
    ? inAHurry(m, call, () => run(m, closure, call, edge, fork, sent))
    : run(m, closure, call, edge, fork, sent);
}

function run(m: Machine, closure: Obj, call: Call, edge: Edge, fork: Fork, sent: Value): Value {
  const { heap, frame: caller, steps, jumps } = m;
  const { activation: outer, guard } = heap;
  const { callee: activation } = edge;
  const code = closure.code as Code;
  fork.guard = heap.guard = undefined;
  heap.activation = activation;
  const frame = (m.frame = new Frame(code, closure, call, activation, fork, caller));
  frame.sent = sent;
  m.depth += DEPTH_OF_A_CALL;
  // Start-up runs most functions once, and their summaries would be of no use.
  activation.isImpure = !heap.isInRequest && code.runs === 0 && outer.isImpure;
  code.runs++;
  code.isServed ||= heap.isInRequest;
  code.active.push(frame);
  m.settings.onlooker?.enters?.(m, call);
  bindParameters(m, frame);
  let result = runBody(m, frame);
  code.active.pop();
  if (frame.yields && !heap.isDead) {
    define(m, frame.yields, GENERATOR, arrayOf(m, [closure, call.receiver, result, ...call.args]));
    result = frame.yields;
  }
  activation.exit = heap.guard;
  code.spent += m.steps - steps;
  if (heap.isInRequest) code.costliest = Math.max(code.costliest, m.steps - steps);
  if (frame.postponed) makePostponedCalls(m, frame, result);
  activation.isOver = true;
  if (sent === undefined) summarise(m, frame, result, m.steps - steps);
  heap.compact(fork);
  [m.frame, m.site, m.jumps, heap.activation] = [caller, call.site, jumps, outer];
  m.depth -= DEPTH_OF_A_CALL;
  heap.guard = both(guard, activation.exit);
  if (activation.reads)
    for (const [slot, { value, writtenAt }] of activation.reads)
      if (slot.born < outer.start) heap.note(slot, value, writtenAt);
  if (activation.listed) for (const [holder, keys] of activation.listed) heap.noteListing(holder, () => keys);
  activation.reads = activation.listed = undefined;
  afterCall(m, edge, frame.thrown);
  return result;
}

/** What the caller takes over from any call, be it run or recalled. */
export function afterCall(m: Machine, edge: Edge, thrown: Value): void {
  const { waitsFor, beats, isStale } = edge.callee;
  const { activation } = m.heap;
  if (waitsFor && !waitsFor.isOver && waitsFor.start < (activation.waitsFor?.start ?? Infinity))
    activation.waitsFor = waitsFor;
  if (isStale) activation.isStale = true;
  if (edge.callee.usesStore) activation.usesStore = true;
  if (thrown !== undefined) m.frame.thrown = m.join(m.frame.thrown ?? thrown, thrown);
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
    if (result === REJECTED) heap.isDead = frame.rejects = true;
  } else evaluate(m, body);
  result = keeping(arrive(m, frame.returns, result), (one) => one !== REJECTED);
  const throws = heap.isDead;
  heap.isDead = false;
  for (let index = 0; index < (frame.waiting?.length ?? 0); index++) frame.waiting?.[index]?.();
  if (!throws) return result;
  if (isAsync || frame.rejects) {
    heap.guard = undefined;
    return REJECTED;
  }
  heap.isDead = true;
  return undefined;
}
