/** Decorators, as TypeScript applies them, and the metadata that they keep. */
import { objectOf } from './collections.js';
import { textOf } from './constants.js';
import { define, get, own } from './fields.js';
import type { Machine } from './machine.js';
import { noteDecoration } from './unknown-calls.js';
import { ABSENT, HIDDEN, isFunction, isNullish, isPrimitive, membersOf, Obj, Unknown } from './values.js';
import type { Value } from './values.js';

/** Gives the class, which a decorator may have replaced. */
export function decorate(m: Machine, decorators: readonly Value[], target: Value, key: Value, param?: number): Value {
  const method =
    target instanceof Obj && param === undefined && typeof key === 'string' ? own(m, target, key) : undefined;
  let descriptor = isFunction(method) ? objectOf(m, { value: method }) : undefined;
  let decorated = target;
  const { site } = m;
  for (const decorator of decorators.toReversed()) {
    m.site = site;
    const args = isNullish(key) && param === undefined ? [decorated] : [decorated, key, param ?? descriptor];
    if (decorator instanceof Unknown && !decorator.api) {
      noteDecoration(m, decorator, m.callOf(args));
      continue;
    }
    const result = m.attempt(() => m.call(decorator, args));
    if (isNullish(key) && param === undefined && isFunction(result)) decorated = result;
    else if (descriptor && result instanceof Obj && result.kind === 'object') descriptor = result;
  }
  const replacement = descriptor && get(m, descriptor, 'value');
  if (target instanceof Obj && replacement !== method && membersOf(replacement).some(isFunction))
    define(m, target, String(key), replacement);
  return decorated;
}

const slotFor = (name: Value, member: Value): string =>
  `${HIDDEN}metadata ${isPrimitive(name) ? name : textOf(membersOf(name)[0])} ${isPrimitive(member) ? (member ?? '') : ''}`;

export function defineMetadata(m: Machine, name: Value, value: Value, target: Value, member: Value): void {
  if (target instanceof Obj) define(m, target, slotFor(name, member), value);
}

export function getMetadata(m: Machine, name: Value, target: Value, member: Value, isInherited: boolean): Value {
  for (let holder = target; holder instanceof Obj; holder = isInherited && holder.proto) {
    const value = own(m, holder, slotFor(name, member));
    if (value !== ABSENT) return m.join(...membersOf(value).map((one) => (one === ABSENT ? undefined : one)));
  }
  return target instanceof Obj ? undefined : m.unknown();
}
