/**
 * Makes the instances that a container would. Every container of a package shares it, so a token means the same in all
 * of them, and each class has one instance.
 */
import { CALL } from '../models/catalogue.js';
import type { Node } from '../ir.js';
import { Activation } from './activation.js';
import { knownItems } from './collections.js';
import { getMetadata } from './decorators.js';
import { find, get, own } from './fields.js';
import { Frame } from './frame.js';
import { evaluate } from './interpreter.js';
import { invoke } from './invoke.js';
import type { Machine } from './machine.js';
import { ABSENT, FOREIGN, isFunction, isScalar, membersOf, Obj, Unknown } from './values.js';
import type { Single, Value } from './values.js';

export const isClass = (value: Value): value is Obj => value instanceof Obj && value.code?.ir.kind === 'class';

/** A class, then those that it extends. */
export function lineageOf(owner: Obj): Obj[] {
  const classes = new Set<Obj>();
  for (let one: Value = owner; isFunction(one) && !classes.has(one); one = one.proto) classes.add(one);
  return [...classes];
}

export class Injector {
  private readonly instances = new Map<Obj, Obj>();
  private readonly made = new Map<Obj, Obj>();
  private readonly providers = new Map<Single, (() => Value)[]>();
  private readonly resolved = new Map<Single, Value>();
  /** The tokens that decorators ask for, by class, and then by parameter or field. */
  private readonly tokens = new Map<Obj, Map<number | string, () => Value>>();

  constructor(private readonly m: Machine) {}

  noteInstance(owner: Obj, instance: Obj): void {
    if (!this.m.heap.isInRequest && !this.instances.has(owner)) this.instances.set(owner, instance);
  }

  provide(token: Value, provider: () => Value): void {
    this.m.markImpure();
    for (const one of membersOf(token)) {
      this.providers.set(one, [...(this.providers.get(one) ?? []), provider]);
      this.resolved.delete(one);
    }
  }

  /** `target` is the class, or for a field its prototype. */
  inject(target: Value, place: number | string, token: () => Value): void {
    const owner = target instanceof Obj && !isFunction(target) ? own(this.m, target, 'constructor') : target;
    this.m.markImpure();
    if (owner instanceof Obj) this.tokens.set(owner, (this.tokens.get(owner) ?? new Map()).set(place, token));
  }

  resolve(token: Value): Value {
    const { m, resolved } = this;
    const values = membersOf(token).map((one) => {
      const providers = this.providers.get(one);
      if (!providers) return this.valueOfType(one);
      if (resolved.has(one)) return resolved.get(one) ?? this.valueOfType(one);
      resolved.set(one, undefined);
      resolved.set(
        one,
        this.atStartUp(() => m.join(...providers.map((provider) => m.attempt(provider)))),
      );
      return resolved.get(one);
    });
    return m.join(...values);
  }

  /** One of the program's instances of the class if start-up has made one, or else a new one. */
  instanceOf(owner: Obj): Obj {
    const { m } = this;
    const known = this.instances.get(owner);
    if (known) return known;
    return this.atStartUp(() => {
      const instance = m.object('object', owner.site);
      instance.proto = own(m, owner, 'prototype');
      this.instances.set(owner, instance);
      this.made.set(instance, owner);
      m.attempt(() =>
        invoke(m, owner, { ...m.callOf(this.argumentsFor(owner), instance), site: owner.site, newTarget: owner }),
      );
      return instance;
    });
  }

  /** What a field that the constructor left alone is given, by its decorator or its annotation. */
  fieldOf(instance: Obj, key: string): Value {
    const owner = this.made.get(instance);
    if (!owner) return this.annotated(instance, key);
    for (const one of lineageOf(owner)) {
      const token =
        this.tokens.get(one)?.get(key)?.() ??
        this.typeOf(one, key) ??
        getMetadata(this.m, 'design:type', own(this.m, one, 'prototype'), key, false);
      if (token !== undefined) return this.resolve(token);
    }
    return undefined;
  }

  /** A field that is annotated as a library's value may be set by code that has not been seen to run. */
  private annotated({ proto }: Obj, key: string): Value {
    const owner = proto instanceof Obj ? proto.slots?.get('constructor')?.value : undefined;
    const type = owner instanceof Obj ? this.typeOf(owner, key) : undefined;
    return type instanceof Unknown && type.api?.member(CALL) ? this.m.join(undefined, this.resolve(type)) : undefined;
  }

  /** A member of the code that stands behind an unknown value. Where that is a class, the value may be its instance. */
  memberOf(real: Obj, key: string, receiver: Value): Value {
    const { m } = this;
    const found = find(m, real, key, receiver);
    if (found !== ABSENT || !isClass(real)) return found;
    const isMethod = find(m, own(m, real, 'prototype'), key, receiver) !== ABSENT;
    const instance = isMethod ? this.instanceOf(real) : this.instances.get(real);
    const member = instance ? find(m, instance, key, instance) : ABSENT;
    return member === ABSENT && instance ? (this.fieldOf(instance, key) ?? ABSENT) : member;
  }

  /** An argument of which nothing is known is what its annotation says. */
  refineParameters(frame: Frame): void {
    const { m } = this;
    for (const { of, type } of frame.code.ir.types) {
      const slot = typeof of === 'number' ? frame.slots[of] : undefined;
      const given = slot?.value;
      if (
        !slot ||
        !(given instanceof Unknown) ||
        given.isInput ||
        given.api ||
        given.real ||
        isScalar(given) ||
        given.origin.kind !== 'foreign'
      )
        continue;
      const named = evaluate(m, type);
      slot.value = isClass(named)
        ? Object.assign(m.unknown(), { real: named })
        : named instanceof Unknown
          ? this.valueOfType(named)
          : given;
    }
  }

  /** What the annotation of a function's parameter, or of a class's field, names. */
  typeOf(closure: Obj, of: number | string): Value {
    const type = closure.code?.ir.types.find((one) => one.of === of)?.type;
    return type && this.evaluateIn(closure, type);
  }

  /** As `typeOf`, or what compiled code has kept of the annotation. */
  typeOfParameter(closure: Obj, index: number, target: Value, member?: string): Value {
    const { m } = this;
    return (
      this.typeOf(closure, index) ?? knownItems(m, getMetadata(m, 'design:paramtypes', target, member, false))?.[index]
    );
  }

  evaluateIn(closure: Obj, node: Node): Value {
    const { m } = this;
    const { frame, heap } = m;
    if (!closure.code) return undefined;
    m.frame = new Frame(closure.code, closure, m.callOf([]), new Activation(undefined, heap.clock), heap.fork(), frame);
    const value = evaluate(m, node);
    m.frame = frame;
    return value;
  }

  private valueOfType(type: Single): Value {
    const { m } = this;
    if (isFunction(type) && type.code && type.code.ir.kind !== 'arrow') return this.instanceOf(type);
    const made = m.unknown(type instanceof Unknown && type.origin.kind !== 'inert' ? type.origin : FOREIGN);
    const instance = type instanceof Unknown ? type.api?.member(CALL) : undefined;
    return instance ? Object.assign(made, { api: instance, type: 'object' }) : made;
  }

  private argumentsFor(owner: Obj): Value[] {
    const { m } = this;
    // A class with no constructor of its own hands its arguments to its parent's.
    const declaring = lineageOf(owner).find(({ code }) => code?.ir.params.length) ?? owner;
    return Array.from(declaring.code?.ir.params ?? [], (_, index) => {
      const token = this.tokens.get(declaring)?.get(index)?.() ?? this.typeOfParameter(declaring, index, declaring);
      return token === undefined || token === get(m, m.loader.global('globalThis'), 'Object')
        ? m.unknown()
        : this.resolve(token);
    });
  }

  private atStartUp<T>(work: () => T): T {
    if (!this.m.heap.isInRequest) this.m.markImpure();
    return this.m.atStartUp(work);
  }
}
