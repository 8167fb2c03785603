// A structured clone makes each Buffer a plain Uint8Array. It does keep identity, so a list can say which ones were.
import { isMap, isProxy, isSet } from 'node:util/types';

export interface Parcel<T> {
  value: T;
  buffers: Uint8Array[];
}

export function pack<T>(value: T): Parcel<T> {
  const buffers: Buffer[] = [];
  const seen = new Set<unknown>([value]);
  for (const item of seen) {
    if (Buffer.isBuffer(item)) buffers.push(item);
    else for (const part of partsOf(item)) if (typeof part === 'object') seen.add(part);
  }
  return { value, buffers };
}

export function unpack<T>({ value, buffers }: Parcel<T>): T {
  for (const buffer of buffers) Object.setPrototypeOf(buffer, Buffer.prototype);
  return value;
}

function partsOf(item: unknown): unknown[] {
  if (typeof item !== 'object' || item === null || ArrayBuffer.isView(item) || isProxy(item)) return [];
  if (isMap(item)) return [...item].flat();
  if (isSet(item)) return [...item];
  return Array.isArray(item) ? item : Object.values(item);
}
