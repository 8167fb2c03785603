import { TYPED_ARRAY } from '../watch/blocking-calls.js';
import { refuseIfDear, timeOf } from './pricing.js';

const SAMPLE = 2000;
const SHORT = 10 * SAMPLE;
const { sort: sortArray } = Array.prototype;
const { sort: sortTyped } = Uint8Array.prototype;

/** A sort with a comparator meets the comparator's checks. One without calls no code that could throw. */
export function guardSorts(): void {
  for (const name of ['sort', 'toSorted']) {
    refuseIfDear(Array.prototype, 'Array', name, sortCost);
    refuseIfDear(TYPED_ARRAY, 'TypedArray', name, sortCost);
  }
}

function sortCost(this: ArrayLike<unknown>, compare: unknown): number {
  if (compare !== undefined || !(Array.isArray(this) || ArrayBuffer.isView(this)) || this.length <= SHORT) return 0;
  const stride = this.length / SAMPLE;
  const sample = Array.from({ length: SAMPLE }, (_, index) => this[Math.floor(index * stride)]);
  // Comparing objects calls their toString, which may have effects.
  if (sample.some((element) => Object(element) === element)) return 0;
  const sortSample = Array.isArray(this)
    ? () => sortArray.call([...sample])
    : () => sortTyped.call(Float64Array.from(sample, Number) as never);
  return (timeOf(sortSample) * stride * Math.log(this.length)) / Math.log(SAMPLE);
}
