/** `Map`, `Set` and their weak forms. Each keeps its entries as the fields of an object of its own. */
import { mapChoice, usable } from '../choices.js';
import { forEachItem, KEY_OF } from '../collections.js';
import { getAt, has, presenceOf, setAt } from '../computed.js';
import { define, get, own, slotAt } from '../fields.js';
import { IMPORTED } from '../loader.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { callUnknown } from '../unknown-calls.js';
import { ENTRIES } from '../unknowns.js';
import {
  ABSENT,
  HIDDEN,
  isNullish,
  isPrimitive,
  isScalar,
  membersOf,
  Obj,
  SOME_BOOLEAN,
  SOME_TEXT,
  Unknown,
} from '../values.js';
import type { Single, Value } from '../values.js';

const WEAK = `${HIDDEN}weak`;

/** The path to a value from a library or from the globals, if no call lies on it. */
function importedAs({ parent, key, born, origin, api }: Unknown): string | undefined {
  if (!parent) return born === IMPORTED ? (origin.specifier ?? api?.module) : undefined;
  const above = importedAs(parent);
  return above && `${above}.${key}`;
}

/** What `nameOf` gives for an object. */
const OBJECT_NAME = /^#\d+ [a-z]+$/;

function isKeyedByObjects({ slots }: Obj): boolean {
  for (const name of slots?.keys() ?? []) if (OBJECT_NAME.test(name)) return true;
  return false;
}

/** The name that an entry goes by. An object that a request has made has none that another request would know. */
function nameOf(m: Machine, entries: Obj, key: Single): Value {
  if (key instanceof Unknown) {
    // Among the program's classes, `String` or a library's export is one more class, and none of those.
    const imported = importedAs(key);
    return imported && isKeyedByObjects(entries) ? `#${imported}` : key;
  }
  if (!(key instanceof Obj)) return key;
  if (!m.heap.isInRequest) m.markImpure();
  return m.heap.isInRequest && !m.heap.isFrozen(key) ? SOME_TEXT : `#${key.born} ${key.kind}`;
}

/** A weak map's entry lives as long as its key, so it is kept on the key. */
function slotOnKey(m: Machine, map: Obj, key: Single): [Obj | Unknown, string] | undefined {
  const isObject = key instanceof Obj || (key instanceof Unknown && !isScalar(key));
  return isObject && map.slots?.has(WEAK) && (m.heap.isFrozen(map) || !m.heap.isInRequest)
    ? [key, `${WEAK} ${map.born}`]
    : undefined;
}

function put(m: Machine, map: Obj, entries: Obj, keys: Value, value: Value): void {
  m.forEachMember(usable(keys), (key) => {
    const onKey = slotOnKey(m, map, key);
    if (onKey) return void define(m, ...onKey, value);
    const name = nameOf(m, entries, key);
    if (!isPrimitive(name)) return void setAt(m, entries, name, value);
    if (typeof key !== 'string') define(m, entries, KEY_OF + String(name), key);
    return void define(m, entries, String(name), value);
  });
}

/** What is under a key, with `ABSENT` where nothing is. */
function lookUp(m: Machine, map: Obj, entries: Obj, key: Single): Value {
  const onKey = slotOnKey(m, map, key);
  if (onKey) return own(m, ...onKey);
  const name = nameOf(m, entries, key);
  if (!isPrimitive(name)) return getAt(m, entries, name);
  if (has(m, entries, name, true) === undefined) return get(m, entries, String(name));
  const value = own(m, entries, String(name));
  if (typeof key === 'string') m.noteTable(entries);
  return value === ABSENT && m.heap.isFrozen(entries) ? m.heap.orLater(ABSENT, slotAt(entries, String(name))) : value;
}

const onEntries =
  (work: (m: Machine, map: Obj, entries: Obj, args: readonly Value[]) => Value | typeof DECLINED): Hook =>
  (m, call) => {
    const { receiver, args } = call;
    const entries = receiver instanceof Obj ? own(m, receiver, ENTRIES) : undefined;
    if (receiver instanceof Obj && entries instanceof Obj) return work(m, receiver, entries, args);
    // A store's methods only share these names.
    return receiver instanceof Unknown && receiver.origin.kind === 'store' && !receiver.isInput
      ? callUnknown(m, call.callee as Unknown, call)
      : DECLINED;
  };

const making: Hook = (m, { api, receiver, args: [items] }) => {
  const kind = api.name.endsWith('Map') ? 'map' : 'set';
  const made = receiver instanceof Obj ? Object.assign(receiver, { kind }) : m.object(kind);
  const entries = m.object();
  define(m, made, ENTRIES, entries);
  if (api.name.startsWith('Weak')) define(m, made, WEAK, true);
  if (!isNullish(items))
    forEachItem(m, items, (item) =>
      kind === 'set' ? put(m, made, entries, item, item) : put(m, made, entries, get(m, item, '0'), get(m, item, '1')),
    );
  return made;
};

export const MAPS: Hooks = {
  'global:{,Weak}{Map,Set}': making,
  '*:set': onEntries((m, map, entries, [key, value]) => (put(m, map, entries, key, value), map)),
  '*:add': onEntries((m, map, entries, [item]) => (put(m, map, entries, item, item), map)),
  '*:get': onEntries((m, map, entries, [keys]) =>
    mapChoice(m.heap, usable(keys), (key) =>
      mapChoice(m.heap, lookUp(m, map, entries, key), (one) => (one === ABSENT ? undefined : one)),
    ),
  ),
  '*:has': onEntries((m, map, entries, [keys]) => {
    if (membersOf(keys).some((key) => !slotOnKey(m, map, key) && !isPrimitive(nameOf(m, entries, key))))
      return DECLINED;
    return mapChoice(m.heap, keys, (key) => {
      const value = lookUp(m, map, entries, key);
      const later = membersOf(value).find((one) => one instanceof Unknown && one.origin.slot);
      return later ?? (membersOf(value).includes(undefined) ? SOME_BOOLEAN : presenceOf(m, value));
    });
  }),
  '*:delete': onEntries((m, _, entries, [key]) => {
    if (isPrimitive(key)) m.heap.write(slotAt(entries, String(key)), ABSENT);
    return SOME_BOOLEAN;
  }),
};
