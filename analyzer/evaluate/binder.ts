/** Holds a call against a summary: finds out what stands for each thing that the summary was made with. */
import type { Edge } from './activation.js';
import { slotAt } from './fields.js';
import type { Machine } from './machine.js';
import type { Summary } from './summaries.js';
import { memberOf } from './unknowns.js';
import { ABSENT, Choice, isLikeOrigin, isScalar, Obj, Slot, Unknown } from './values.js';
import type { Value } from './values.js';

/** What stands at a call for an unknown value that is older than the callee; undefined if the callee was not given it. */
export function boundAt({ bindings }: Pick<Edge, 'bindings'>, formal: Unknown): Unknown | undefined {
  if (!bindings) return formal;
  const bound = bindings.get(formal);
  if (bound instanceof Unknown) return bound;
  const holder = formal.parent && boundAt({ bindings }, formal.parent);
  return holder && memberOf(holder, formal.key);
}

export class Binder {
  readonly bindings = new Map<object, Value | Slot>();
  private taken: Set<Obj> | undefined = undefined;
  protected readonly slots: Slot[] = [];

  constructor(
    protected readonly m: Machine,
    readonly summary: Summary,
  ) {}

  bind(operands: Value[]): boolean {
    const { summary, m } = this;
    if (operands.length !== summary.operands.length) return false;
    for (let index = 0; index < operands.length; index++)
      if (!this.match(summary.operands[index], operands[index])) return false;
    for (const [formal, value] of summary.reads) {
      const slot = this.slotFor(formal);
      m.steps++;
      if (slot) this.slots.push(slot);
      if (!(slot && this.match(value, slot.value))) return false;
    }
    return summary.listed.every(([formal, keys]) => hasOnly(this.holderFor(formal), keys));
  }

  /** The caller now depends on what the summary has read. */
  commit(): void {
    const { heap } = this.m;
    for (const slot of this.slots) heap.read(slot);
    for (const [formal, keys] of this.summary.listed) {
      const holder = this.holderFor(formal);
      if (holder) heap.noteListing(holder, () => keys);
    }
  }

  slotFor(formal: Slot): Slot | undefined {
    if (!formal.holder)
      return (this.bindings.get(formal) as Slot | undefined) ?? (this.isShared(formal) ? formal : undefined);
    const holder = this.holderFor(formal.holder);
    return holder === formal.holder ? formal : holder && slotAt(holder, formal.key);
  }

  protected holderFor(formal: Obj | Unknown): Obj | Unknown | undefined {
    const bound = formal instanceof Unknown ? boundAt(this, formal) : (this.bindings.get(formal) as Obj | undefined);
    if (bound instanceof Unknown && isScalar(bound)) return undefined;
    return bound ?? (this.isShared(formal) ? formal : undefined);
  }

  /** What the function got at by itself, as it does a file's variables, is the same for every caller. */
  private isShared({ born }: Obj | Unknown | Slot): boolean {
    return (
      born < this.summary.activation.frozenBefore || !this.m.heap.isInRequest || !this.m.heap.isFrozen({ born } as Slot)
    );
  }

  protected match(formal: Value, actual: Value): boolean {
    if (formal instanceof Obj) return actual instanceof Obj && this.matchObject(formal, actual);
    if (formal instanceof Unknown) return this.matchUnknown(formal, actual);
    if (!(formal instanceof Choice)) return Object.is(formal, actual);
    return (
      actual instanceof Choice &&
      formal.members.length === actual.members.length &&
      formal.members.every((member, index) => this.match(member, actual.members[index]))
    );
  }

  private matchObject(formal: Obj, actual: Obj): boolean {
    if (formal.born < this.summary.activation.frozenBefore) return formal === actual;
    const bound = this.bindings.get(formal);
    if (bound !== undefined) return bound === actual;
    const isAlike =
      formal.kind === actual.kind &&
      formal.code === actual.code &&
      formal.native === actual.native &&
      formal.pattern?.site === actual.pattern?.site &&
      formal.pattern?.source === actual.pattern?.source;
    if (!isAlike || this.m.heap.isFrozen(actual) || this.taken?.has(actual)) return false;
    this.bindings.set(formal, actual);
    (this.taken ??= new Set()).add(actual);
    const fits =
      formal.captures?.every((slot, index) => this.matchVariable(slot, actual.captures?.[index] as Slot)) ?? true;
    return fits && this.match(formal.proto, actual.proto);
  }

  protected matchVariable(formal: Slot, actual: Slot): boolean {
    if (formal.born < this.summary.activation.frozenBefore) return formal === actual;
    const bound = this.bindings.get(formal);
    if (bound === undefined) this.bindings.set(formal, actual);
    return bound === undefined || bound === actual;
  }

  private matchUnknown(formal: Unknown, actual: Value): boolean {
    if (!(actual instanceof Unknown)) return false;
    if (!formal.isInput && isScalar(formal))
      return !actual.isInput && formal.type === actual.type && formal.text === actual.text;
    const bound = this.bindings.get(formal);
    const wasWritten = formal.writtenAt < this.summary.activation.start;
    if (bound !== undefined) return bound === actual;
    const isAlike =
      formal.isInput === actual.isInput &&
      formal.api === actual.api &&
      formal.type === actual.type &&
      formal.text === actual.text &&
      isLikeOrigin(formal.origin, actual.origin) &&
      formal.origin.addon === actual.origin.addon &&
      (wasWritten || actual.writtenAt === Infinity);
    if (
      formal !== actual &&
      (!isAlike || hasIdentity(formal, this.summary.activation.frozenBefore) || !this.match(formal.real, actual.real))
    )
      return false;
    if (!isAlike && !this.m.heap.isFrozen(actual)) return false;
    this.bindings.set(formal, actual);
    return true;
  }
}

/** A router or a schema is what it was made with, and what start-up has made may have been written to. */
export const hasIdentity = ({ api, call, isInput, born, origin }: Unknown, frozenBefore: number): boolean =>
  (api !== undefined && call !== undefined && !isInput && origin.kind !== 'store') ||
  (born < frozenBefore && !isInput && origin.kind !== 'later');

function hasOnly(holder: Obj | Unknown | undefined, keys: Set<string>): boolean {
  for (const [key, { value }] of holder?.slots ?? [])
    if (value !== ABSENT && !keys.has(key) && !(holder instanceof Unknown && value === holder.members?.get(key)))
      return false;
  return true;
}
