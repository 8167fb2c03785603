/**
 * The fields that few unknown values have. A large server makes a million such values, and five in six only pass input
 * on. So these fields lie in an object of their own, which is made when the first of them is set.
 */
import type { Api } from '../models/catalogue.js';
import type { Comparison, LibraryCall, Slot, Unknown, Value } from './values.js';

class Details {
  isCarrier = false;
  isCyclic = false;
  text: string | undefined = undefined;
  api: Api | undefined = undefined;
  real: Value = undefined;
  call: LibraryCall | undefined = undefined;
  comparison: Comparison | undefined = undefined;
  index: Value = undefined;
  indexed: Unknown | undefined = undefined;
  totals: Comparison[] | undefined = undefined;
  members: Map<string, Unknown> | undefined = undefined;
  slots: Map<string, Slot> | undefined = undefined;
  writtenAt = Infinity;
}

const NO_DETAILS: Readonly<Details> = new Details();

export abstract class Detailed {
  private details = NO_DETAILS;

  private get ownDetails(): Details {
    return this.details === NO_DETAILS ? (this.details = new Details()) : this.details;
  }

  /** Only those of its fields are input that its type says are, as with a request. */
  get isCarrier(): boolean {
    return this.details.isCarrier;
  }
  set isCarrier(value) {
    if (value !== this.details.isCarrier) this.ownDetails.isCarrier = value;
  }

  /** Input comes round to it again, through a recursive call. */
  get isCyclic(): boolean {
    return this.details.isCyclic;
  }
  set isCyclic(value) {
    if (value !== this.details.isCyclic) this.ownDetails.isCyclic = value;
  }

  /** A text of which parts are known, with a `HOLE` for each of the others. */
  get text(): string | undefined {
    return this.details.text;
  }
  set text(value) {
    if (value !== this.details.text) this.ownDetails.text = value;
  }

  get api(): Api | undefined {
    return this.details.api;
  }
  set api(value) {
    if (value !== this.details.api) this.ownDetails.api = value;
  }

  /** Code that answers for the members that no row speaks of. */
  get real(): Value {
    return this.details.real;
  }
  set real(value) {
    if (value !== this.details.real) this.ownDetails.real = value;
  }

  /** The library call or the comparison that gave it. */
  get call(): LibraryCall | undefined {
    return this.details.call;
  }
  set call(value) {
    if (value !== this.details.call) this.ownDetails.call = value;
  }

  get comparison(): Comparison | undefined {
    return this.details.comparison;
  }
  set comparison(value) {
    if (value !== this.details.comparison) this.ownDetails.comparison = value;
  }

  /** For an element: the value that chose it, and what it was chosen from. */
  get index(): Value {
    return this.details.index;
  }
  set index(value) {
    if (value !== this.details.index) this.ownDetails.index = value;
  }

  get indexed(): Unknown | undefined {
    return this.details.indexed;
  }
  set indexed(value) {
    if (value !== this.details.indexed) this.ownDetails.indexed = value;
  }

  /** For a stream's chunk: the comparisons that a running total of such chunks is put to. */
  get totals(): Comparison[] | undefined {
    return this.details.totals;
  }
  set totals(value) {
    if (value !== this.details.totals) this.ownDetails.totals = value;
  }

  /** Its fields as they came, and those that the program has written since `writtenAt`. */
  get members(): Map<string, Unknown> | undefined {
    return this.details.members;
  }
  set members(value) {
    if (value !== this.details.members) this.ownDetails.members = value;
  }

  get slots(): Map<string, Slot> | undefined {
    return this.details.slots;
  }
  set slots(value) {
    if (value !== this.details.slots) this.ownDetails.slots = value;
  }

  get writtenAt(): number {
    return this.details.writtenAt;
  }
  set writtenAt(value) {
    if (value !== this.details.writtenAt) this.ownDetails.writtenAt = value;
  }
}
