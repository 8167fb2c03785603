/**
 * Holds a call against a summary that it does not match exactly, which is how a costly function comes to be run only a
 * few times. The summary must have been given input wherever this call has some, and the same functions, classes and
 * library values. Where other data differs that is a misfit, and the summary with the fewest is taken.
 */
import { Binder, hasIdentity } from './binder.js';
import { FIRST_ARGUMENT } from './summaries.js';
import { inputIn } from './unknowns.js';
import { ABSENT, isScalar, membersOf, Obj, Unknown } from './values.js';
import type { Single, Slot, Value } from './values.js';

const isData = ({ kind, proto }: Obj): boolean =>
  proto === undefined && kind !== 'function' && kind !== 'regex' && kind !== 'proxy';
const isOpen = (value: Single): boolean => value instanceof Unknown && !value.api;

export const SMALLEST_LIMIT = 16;

export class Fitter extends Binder {
  misfits = 0;
  /** The functions and instances, and the input, that the call has and the summary knows nothing of. */
  strangers = 0;
  lostInputs = 0;
  /** Those of either kind that are its operands themselves. */
  lostOperands = 0;
  /** The inputs that are its operands, or fields of its arguments. */
  lostAtHand = 0;

  get isCovered(): boolean {
    return this.strangers + this.lostInputs === 0;
  }

  /** Says whether the call is covered. It gives up at the first sign that it is not, unless asked to go `toTheEnd`. */
  fit(operands: Value[], toTheEnd: boolean): boolean {
    const { summary, m } = this;
    for (let index = 0; index < Math.max(operands.length, summary.operands.length); index++)
      this.match(summary.operands[index], operands[index]);
    this.lostOperands = this.strangers + this.lostInputs;
    this.lostAtHand = this.lostInputs;
    for (const [formal, value] of summary.reads) {
      const { lostInputs } = this;
      if (!this.isCovered && !toTheEnd) return false;
      const slot = this.slotFor(formal);
      if (slot) this.slots.push(slot);
      if (formal.key === 'length' && typeof value === 'number') this.misfits += Number(slot?.value !== value);
      else if (slot !== formal || slot.value !== value || typeof value === 'object') this.match(value, slot?.value);
      if (this.lostInputs > lostInputs && summary.operands.includes(formal.holder, FIRST_ARGUMENT)) this.lostAtHand++;
    }
    for (const [formal, keys] of summary.listed)
      for (const [key, { value }] of this.holderFor(formal)?.slots ?? [])
        if (value !== ABSENT && !keys.has(key)) this.leaveOver(membersOf(value), []);
    m.steps += summary.reads.length >> 2;
    return this.isCovered;
  }

  protected override match(formal: Value, actual: Value): boolean {
    if (typeof formal !== 'object' && formal === actual) return true;
    // A large number may be a limit, and then another one lets other input through.
    if (typeof formal === 'number' && typeof actual === 'number' && Math.max(formal, actual) >= SMALLEST_LIMIT)
      this.lostInputs++;
    const [formals, rest] = [membersOf(formal), [...membersOf(actual)]];
    const take = (passes: (one: Single) => boolean): Single | undefined => {
      const index = rest.findIndex(passes);
      return index < 0 ? undefined : rest.splice(index, 1)[0];
    };
    const inputs: Unknown[] = [];
    for (const one of formals)
      if (one instanceof Obj) this.pairObject(one, take);
      else if (one instanceof Unknown && one.isInput && !one.api && one.writtenAt >= this.summary.activation.start)
        inputs.push(one);
      else if (one instanceof Unknown && (one.isInput || !isScalar(one))) this.pairUnknown(one, take);
    if (inputs.length === 0) this.leaveOver(rest, formals);
    else this.pairInput(inputs, rest);
    return true;
  }

  private pairObject(formal: Obj, take: (passes: (one: Single) => boolean) => Single | undefined): void {
    const { bindings, m } = this;
    const bound = formal.born < this.summary.activation.frozenBefore ? formal : bindings.get(formal);
    if (bound !== undefined) return void (take((one) => one === bound) ?? this.misfits++);
    const isAlike = (one: Single): one is Obj =>
      one instanceof Obj &&
      !m.heap.isFrozen(one) &&
      one.kind === formal.kind &&
      one.code === formal.code &&
      one.native === formal.native &&
      one.pattern?.source === formal.pattern?.source &&
      (one.proto === formal.proto ||
        (formal.proto instanceof Obj && m.heap.isFromARequest(formal.proto)) ||
        formal.proto instanceof Unknown);
    const twin = (take((one) => one === formal && isAlike(one)) ??
      take((one) => isAlike(one) && one.site === formal.site) ??
      take(isAlike)) as Obj | undefined;
    bindings.set(formal, twin ?? m.unknown());
    if (!twin) return void this.misfits++;
    formal.captures?.forEach(
      (slot, index) => this.matchVariable(slot, twin.captures?.[index] as Slot) || this.misfits++,
    );
    if (twin.proto !== formal.proto) this.match(formal.proto, twin.proto);
  }

  private pairUnknown(formal: Unknown, take: (passes: (one: Single) => boolean) => Single | undefined): void {
    const { bindings, summary, m } = this;
    const bound = bindings.get(formal);
    if (bound !== undefined) return void take((one) => one === bound);
    const isItself = hasIdentity(formal, summary.activation.frozenBefore);
    const isAlike = (one: Single): boolean =>
      one instanceof Unknown &&
      one.api === formal.api &&
      one.isInput === formal.isInput &&
      !isScalar(one) &&
      (formal.writtenAt < summary.activation.start || one.writtenAt === Infinity || !one.isCarrier);
    const twin = take((one) => (isItself ? one === formal : isAlike(one))) as Unknown | undefined;
    bindings.set(formal, twin ?? (isItself ? formal : m.unknown(formal.origin)));
    if (twin && twin.real !== formal.real) this.match(formal.real, twin.real);
  }

  private pairInput(formals: Unknown[], actuals: Single[]): void {
    const { bindings, m } = this;
    const isPlain = (one: Single): boolean =>
      !(one instanceof Obj ? one.kind === 'function' : one instanceof Unknown && one.isCarrier);
    this.leaveOver(
      actuals.filter((one) => !isPlain(one)),
      formals,
    );
    const given = actuals.filter(isPlain).map((one) => inputIn(m, one));
    for (const formal of formals) {
      const earlier = bindings.get(formal) as Unknown | undefined;
      const all = [earlier, ...given].filter((one) => one?.isInput);
      bindings.set(formal, (all.length > 0 ? inputIn(m, m.join(...all), 'itself') : earlier) ?? m.unknown());
    }
  }

  private leaveOver(actuals: readonly Single[], formals: readonly Single[]): void {
    const { m } = this;
    for (const one of actuals) {
      const isBehaviour = one instanceof Obj ? !isData(one) : one instanceof Unknown && one.real instanceof Obj;
      // Another of the same kind has been followed already.
      const isKnown =
        one instanceof Obj &&
        formals.some(
          (other) =>
            other instanceof Obj && other.site === one.site && other.proto === one.proto && !m.heap.isFrozen(one),
        );
      if (!isKnown && inputIn(m, one)) this.lostInputs++;
      else if (!isKnown && isBehaviour) this.strangers++;
      else if (!formals.includes(one) && !formals.some(isOpen)) this.misfits++;
    }
  }
}
