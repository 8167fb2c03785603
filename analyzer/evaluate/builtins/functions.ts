/** `call`, `apply`, `bind`, proxies and reflection. */
import { arrayOf, knownItems } from '../collections.js';
import { getAt, has, setAt } from '../computed.js';
import { defineMetadata, getMetadata } from '../decorators.js';
import { define, own, TARGET, TRAPS } from '../fields.js';
import { spreadArguments } from '../interpreter.js';
import { construct, invoke } from '../invoke.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { Choice, HIDDEN, isNullish, membersOf, Obj, SOME_BOOLEAN, Unknown } from '../values.js';
import type { Call, Native, Value } from '../values.js';

const RECEIVER = `${HIDDEN}receiver`;
const ARGUMENTS = `${HIDDEN}arguments`;

/** One object may stand for a bound function and for the one that it was bound from, and is then its own target. */
function targetOf(m: Machine, bound: Obj): Value {
  const target = own(m, bound, TARGET);
  const others = membersOf(target).filter((one) => !(one instanceof Obj && one.site === bound.site && one.native));
  return target instanceof Choice || target === bound ? m.join(...others) : target;
}

const callBound: Native = (m, call, self) => {
  const given = own(m, self, ARGUMENTS) as Obj;
  const args = [
    ...Array.from({ length: own(m, given, 'length') as number }, (_, index) => own(m, given, String(index))),
    ...call.args,
  ];
  const target = targetOf(m, self);
  if (call.newTarget !== undefined && call.receiver === undefined) return construct(m, target, { ...call, args });
  return invoke(m, target, {
    ...call,
    name: target instanceof Unknown ? target.key : call.name,
    receiver: own(m, self, RECEIVER),
    args,
  });
};

export function bound(m: Machine, target: Value, receiver: Value, args: readonly Value[]): Obj {
  const made = m.native(callBound);
  define(m, made, TARGET, target);
  define(m, made, RECEIVER, receiver);
  define(m, made, ARGUMENTS, arrayOf(m, args));
  return made;
}

/** The function that a bound one comes to. */
export function unbound(value: Value): Value {
  return value instanceof Obj && value.native === callBound ? unbound(value.slots?.get(TARGET)?.value) : value;
}

function callAs(call: Call, callee: Value, receiver: Value, args: Value[]): Call {
  return { ...call, name: callee instanceof Unknown ? callee.key : '', receiver, args };
}

function applying(m: Machine, call: Call, callee: Value, receiver: Value, list: Value): Call {
  const args: Value[] = [];
  const made = callAs(call, callee, receiver, args);
  if (!isNullish(list)) spreadArguments(m, list, made, args);
  return made;
}

const onFunctions =
  (hook: Hook): Hook =>
  (m, call) =>
    call.receiver instanceof Obj && call.receiver.kind !== 'function' && call.receiver.kind !== 'proxy'
      ? DECLINED
      : hook(m, call);

const noteMetadata: Native = (m, { args: [target, member] }, self) => {
  const [name, value] = knownItems(m, own(m, self, ARGUMENTS)) ?? [];
  return void defineMetadata(m, name, value, target, member);
};

export const FUNCTIONS: Hooks = {
  '*:call': onFunctions((m, call) =>
    invoke(m, call.receiver, callAs(call, call.receiver, call.args[0], call.args.slice(1))),
  ),
  '*:apply': onFunctions((m, call) =>
    invoke(m, call.receiver, applying(m, call, call.receiver, call.args[0], call.args[1])),
  ),
  '*:bind': onFunctions((m, { receiver, args }) => bound(m, receiver, args[0], args.slice(1))),
  'global:Reflect.apply': (m, call) =>
    invoke(m, call.args[0], applying(m, call, call.args[0], call.args[1], call.args[2])),
  'global:Reflect.construct': (m, call) =>
    construct(m, call.args[0], applying(m, call, call.args[0], undefined, call.args[1]), call.args[2]),
  'global:Reflect.get': (m, { args: [object, key] }) => getAt(m, object, key),
  'global:Reflect.set': (m, { args: [object, key, value] }) => (setAt(m, object, key, value), true),
  'global:Reflect.has': (m, { args: [object, key] }) => has(m, object, key, false) ?? SOME_BOOLEAN,
  'global:Proxy': (m, { args: [target, traps] }) => {
    const proxy = m.object('proxy');
    define(m, proxy, TARGET, target);
    define(m, proxy, TRAPS, traps);
    return proxy;
  },
  'global:Reflect.defineMetadata': (m, { args: [name, value, target, member] }) =>
    void defineMetadata(m, name, value, target, member),
  'global:Reflect.getMetadata': (m, { args: [name, target, member] }) =>
    getMetadata(m, name, target, member, true) ??
    (name === 'design:paramtypes' ? declaredTypes(m, target, member) : undefined),
  'global:Reflect.getOwnMetadata': (m, { args: [name, target, member] }) => getMetadata(m, name, target, member, false),
  'global:Reflect.{has,hasOwn}Metadata': (m, { args: [name, target, member] }) =>
    getMetadata(m, name, target, member, true) !== undefined,
  '{global:Reflect.metadata,helper:{__metadata,_ts_metadata}}': (m, { args }) => {
    const decorator = m.native(noteMetadata);
    define(m, decorator, ARGUMENTS, arrayOf(m, args));
    return decorator;
  },
};

/** What the compiler would have kept of the annotations. */
function declaredTypes(m: Machine, target: Value, member: Value): Value {
  const closure = target instanceof Obj && typeof member === 'string' ? own(m, target, member) : target;
  if (!(closure instanceof Obj) || !closure.code) return undefined;
  return arrayOf(
    m,
    closure.code.ir.params.map((_, index) => m.injector.typeOf(closure, index) ?? m.loader.global('Object')),
  );
}
