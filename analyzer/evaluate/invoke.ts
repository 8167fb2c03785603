/** Calls: finds what is called, and whether it has to be run. */
import type { Activation, Edge } from './activation.js';
import { isAnotherStart, isBackgroundWork, isIdle } from './background.js';
import { keeping, objectsIn, usable } from './choices.js';
import type { Code } from './code.js';
import { arrayOf, forEachItem } from './collections.js';
import { getAt } from './computed.js';
import { BASE } from './constants.js';
import { baseOf, define, find, get, getPath, own, TARGET, TRAPS } from './fields.js';
import { callGenerally, recallGenerally } from './general.js';
import { callBuiltIn, callLibrary } from './library.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { outerCallOf, postpone } from './recursion.js';
import { afterCall, frameFor, run } from './run.js';
import { recall } from './summaries.js';
import { callUnknown } from './unknown-calls.js';
import { ABSENT, Choice, HIDDEN, isNullish, isPrimitive, membersOf, Obj, Unknown } from './values.js';
import type { Call, Moment, Single, Value } from './values.js';

/** The slot in which a generator's yields keep the call that made them, for `next` to make again. */
export const GENERATOR = `${HIDDEN}generator`;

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

/** How a call is made, other than in the usual way. */
export interface Manner {
  /** For a generator: what `next` was given. */
  sent?: Value;
  /** It is a recursive call that had been put off, and with `general` one of many. */
  postponed?: 'exact' | 'general';
}

/** Calls one of the program's functions: by a summary that fits, or else by running it. */
export function enter(m: Machine, closure: Obj, call: Call, moment: Moment, { sent, postponed }: Manner = {}): Value {
  const code = closure.code as Code;
  const { timing, heap } = m;
  m.timing = 'now';
  if (code.buildsServer && m.isBuilt) return m.unknown();
  if (!heap.isInRequest && isAnotherStart(m, code, call)) return m.unknown();
  if (!heap.isInRequest && isBackgroundWork(m, code, call)) return m.unknown();
  const edgeTo = (callee: Activation): Edge => {
    const { site, activation, guard, loops } = moment;
    const isRecursive = postponed === 'general';
    const edge: Edge = { site, activation, guard, loops, callee, timing, bindings: undefined, isRecursive };
    callee.addCaller(edge);
    if (heap.isInRequest) m.seen.edges.push(edge);
    if (!activation.code && m.request) m.seen.handlings.set(edge, { edge, closure, call });
    return edge;
  };
  const mayBeGeneral = heap.isInRequest && sent === undefined && !code.module.isStandIn;
  const outer = outerCallOf(m, closure, call);
  if (outer) {
    const known = mayBeGeneral ? recallGenerally(m, closure, call, edgeTo) : DECLINED;
    return known === DECLINED ? postpone(m, outer, closure, call, moment) : known;
  }
  const recalled = code.summaries && sent === undefined ? recall(m, closure, call, edgeTo) : DECLINED;
  if (recalled !== DECLINED) return recalled;
  if (!heap.isInRequest && isIdle(m, closure, call)) return m.unknown();
  const general = mayBeGeneral ? callGenerally(m, closure, call, edgeTo, postponed === 'general') : DECLINED;
  if (general !== DECLINED) return general;
  const frame = frameFor(m, closure, call);
  frame.sent = sent;
  const edge = edgeTo(frame.activation);
  const result = run(m, frame);
  afterCall(m, edge, frame.thrown);
  return result;
}
