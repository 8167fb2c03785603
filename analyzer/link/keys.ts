/** Which names of fields can mean the same field. */
import { ELEMENT, KEY } from '../ir.js';

/** Listeners are kept in fields that no computed name can reach. */
export const EVENT_PREFIX = 'on ';

/** `list.push` is never one of the list's elements, whatever was stored under a computed name. */
export const BUILT_IN_MEMBERS = new Set(
  [Object, Array, String, Map, Set, Promise, Function, RegExp]
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .filter((name) => !['name', 'source', 'flags', 'link', 'sub', 'global'].includes(name)),
);

/** Whether a load of `wanted` can give what was stored under `stored`. */
export function keysOverlap(wanted: string, stored: string): boolean {
  if (wanted === stored) return true;
  if (wanted === ELEMENT) return !stored.startsWith(EVENT_PREFIX) && stored !== 'prototype';
  return stored === ELEMENT && wanted !== KEY && !BUILT_IN_MEMBERS.has(wanted) && !wanted.startsWith(EVENT_PREFIX);
}
