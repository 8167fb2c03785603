/** Holds a call against a summary: finds out what stands for each thing that the summary was made with. */
import { ELEMENT } from '../ir.js';
import type { Site } from '../project/site.js';
import type { Edge } from './activation.js';
import { markWritten, slotAt } from './fields.js';
import type { Machine } from './machine.js';
import type { Summary } from './summaries.js';
import { memberOf } from './unknowns.js';
import { ABSENT, Choice, isLikeOrigin, isScalar, Obj, Slot, Unknown } from './values.js';
import type { Value } from './values.js';

/** What stands at a call for an unknown value that is older than the callee; undefined if the callee was not given it. */
export function boundAt(edge: Pick<Edge, 'bindings'>, formal: Unknown): Unknown | undefined {
  const given = edge.bindings ? edge.bindings.get(formal) : formal;
  if (given || !formal.parent) return given;
  const holder = boundAt(edge, formal.parent);
  return holder && partOf(holder, formal.key);
}

/** Of the input in an object of the program's, that which is under a key. */
function partOf(whole: Unknown, key: string): Unknown {
  const { inflows } = whole;
  const isListed = inflows.every((inflow) => inflow.kind === 'holds' && inflow.key !== ELEMENT);
  return (
    (isListed && inflows.find((inflow) => inflow.kind === 'holds' && inflow.key === key)?.from) || memberOf(whole, key)
  );
}

/** What a summary needs to know of a call that it stands in for. */
export interface Binding {
  /** For the search: the call's input, by the input that the summary was made with. */
  readonly bindings: Map<Unknown, Unknown>;
  /** The caller now depends on what the summary has read. */
  commit(): void;
  valueFor(formal: Obj | Unknown): Value;
  variableFor(formal: Slot): Slot;
  write(formal: Slot, value: Value, site: Site | undefined): void;
}

export class Binder implements Binding {
  readonly bindings = new Map<Unknown, Unknown>();
  private readonly objects = new Map<Obj, Obj>();
  private readonly variables = new Map<Slot, Slot>();
  private taken: Set<Obj> | undefined = undefined;
  private readonly slots: Slot[] = [];

  constructor(
    private readonly m: Machine,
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

  commit(): void {
    const { heap } = this.m;
    for (const slot of this.slots) heap.read(slot);
    for (const [formal, keys] of this.summary.listed) {
      const holder = this.holderFor(formal);
      if (holder) heap.noteListing(holder, () => keys);
    }
  }

  valueFor(formal: Obj | Unknown): Value {
    return (formal instanceof Unknown ? boundAt(this, formal) : this.objects.get(formal)) ?? formal;
  }

  variableFor(formal: Slot): Slot {
    return this.variables.get(formal) ?? formal;
  }

  write(formal: Slot, value: Value, site: Site | undefined): void {
    const slot = this.slotFor(formal);
    if (!slot) return;
    if (slot.holder instanceof Unknown) markWritten(this.m, slot.holder);
    slot.site = site;
    slot.isEnumerable = formal.isEnumerable;
    this.m.heap.write(slot, value);
  }

  private slotFor(formal: Slot): Slot | undefined {
    if (!formal.holder) return this.variables.get(formal) ?? (this.isShared(formal) ? formal : undefined);
    const holder = this.holderFor(formal.holder);
    return holder === formal.holder ? formal : holder && slotAt(holder, formal.key);
  }

  private holderFor(formal: Obj | Unknown): Obj | Unknown | undefined {
    const bound = formal instanceof Unknown ? boundAt(this, formal) : this.objects.get(formal);
    if (bound instanceof Unknown && isScalar(bound)) return undefined;
    return bound ?? (this.isShared(formal) ? formal : undefined);
  }

  /** What the function got at by itself, as it does a file's variables, is the same for every caller. */
  private isShared({ born }: Obj | Unknown | Slot): boolean {
    return (
      born < this.summary.activation.frozenBefore || !this.m.heap.isInRequest || !this.m.heap.isFrozen({ born } as Slot)
    );
  }

  private match(formal: Value, actual: Value): boolean {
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
    const bound = this.objects.get(formal);
    if (bound !== undefined) return bound === actual;
    const isAlike =
      formal.kind === actual.kind &&
      formal.code === actual.code &&
      formal.native === actual.native &&
      formal.pattern?.site === actual.pattern?.site &&
      formal.pattern?.source === actual.pattern?.source;
    if (!isAlike || this.m.heap.isFrozen(actual) || this.taken?.has(actual)) return false;
    this.objects.set(formal, actual);
    (this.taken ??= new Set()).add(actual);
    const fits =
      formal.captures?.every((slot, index) => this.matchVariable(slot, actual.captures?.[index] as Slot)) ?? true;
    return fits && this.match(formal.proto, actual.proto);
  }

  private matchVariable(formal: Slot, actual: Slot): boolean {
    if (formal.born < this.summary.activation.frozenBefore) return formal === actual;
    const bound = this.variables.get(formal);
    if (bound === undefined) this.variables.set(formal, actual);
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
const hasIdentity = ({ api, call, isInput, born, origin }: Unknown, frozenBefore: number): boolean =>
  (api !== undefined && call !== undefined && !isInput && origin.kind !== 'store') ||
  (born < frozenBefore && !isInput && origin.kind !== 'later');

function hasOnly(holder: Obj | Unknown | undefined, keys: Set<string>): boolean {
  for (const [key, { value }] of holder?.slots ?? [])
    if (value !== ABSENT && !keys.has(key) && !(holder instanceof Unknown && value === holder.members?.get(key)))
      return false;
  return true;
}
