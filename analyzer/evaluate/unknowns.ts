/** Makes unknown values, and ties them to the input that they come from. */
import { ELEMENT, KEY } from '../ir.js';
import type { Api } from '../models/catalogue.js';
import { COUNT, ITEMS } from '../models/traits.js';
import type { Traits } from '../models/traits.js';
import { trimmed } from '../trimmed.js';
import { mapChoice, merged } from './choices.js';
import { identified, identityOfField } from './identity.js';
import { isKeySpace } from './key-spaces.js';
import type { Machine } from './machine.js';
import { Choice, FOREIGN, HIDDEN, HOLE, isScalar, membersOf, Obj, SOME_NUMBER, SOME_TEXT, Unknown } from './values.js';
import type { Inflow, Origin, Tally, Value } from './values.js';

/** The slot in which an object keeps the unknown objects that were spread into it. */
export const SPREAD = `${HIDDEN}spread`;
/** The slot of an object's number of fields, once input sets that. */
export const SIZE = `${HIDDEN}size`;
/** True while all that a literal has of what is in its `SPREAD` is a field or two, as in `{ [name]: source[name] }`. */
export const IS_SMALL = `${HIDDEN}is small`;
const AS_TEXT = `${HIDDEN}text`;
const AS_SOME_ROW = `${HIDDEN}some row`;
/** The slot in which a Map or a Set keeps its entries. */
export const ENTRIES = `${HIDDEN}entries`;

export function flowingFrom(m: Machine, inflows: readonly Inflow[], type?: Unknown['type'], origin = FOREIGN): Unknown {
  const made = m.unknown(origin);
  made.isInput = inflows.length > 0;
  if (made.isInput) made.inflows = trimmed(inflows);
  made.type = type;
  return made;
}

export function partlyKnown(m: Machine, text: string): Value {
  if (!text.includes(HOLE)) return text;
  const known = text.replace(/\ue000+/g, HOLE);
  return known === HOLE ? SOME_TEXT : Object.assign(flowingFrom(m, [], 'string'), { text: known });
}

/** A number as large as an iteration over `extent` is long. */
export const countOf = (m: Machine, extent: Unknown, measure: Traits, tally?: Tally): Unknown =>
  flowingFrom(m, [{ kind: 'size', from: extent, when: COUNT, measure, tally }], 'number');

/** A field of an unknown value as it came, whatever the program has put there since. */
export function memberOf(holder: Unknown, key: string): Unknown {
  if (isScalar(holder) && !holder.isInput) return key === 'length' ? SOME_NUMBER : SOME_TEXT;
  let member = holder.members?.get(key);
  if (!member) {
    (holder.members ??= new Map()).set(key, (member = fieldOf(holder, key, holder.born)));
    member.parent = holder;
    member.key = key;
  }
  return member;
}

/** One of its elements, or with `KEY` one of its keys. Each that is taken is a value of its own. */
export function elementOf(m: Machine, holder: Unknown, key: typeof ELEMENT | typeof KEY = ELEMENT): Unknown {
  const element = fieldOf(holder, key, m.heap.tick());
  element.site = m.site;
  if (key === KEY) element.type = 'string';
  return element;
}

function fieldOf(holder: Unknown, key: string, born: number): Unknown {
  if (key === AS_TEXT) return storedText(holder);
  if (key === AS_SOME_ROW) return new Unknown(born, { ...holder.origin, isOfSomeRow: true });
  const api = holder.api?.member(key);
  const field = new Unknown(born, originOf(holder.origin, key, api));
  const isData = holder.isInput && (!holder.isCarrier || api?.isInput === true);
  field.isCarrier = holder.isCarrier && !isData && api?.holdsInput === true;
  field.isInput = isData || field.isCarrier;
  if (field.isInput) field.inflows = [{ kind: 'field', from: holder, key }];
  if (api && !(isData && api.isPlainData)) field.api = api;
  if (field.isCarrier && api?.isPerRequest && !api.mayBeMissing) field.type = 'object';
  return field;
}

/** What holds a record, or a record's fields, without being one of them. */
const WRAPPER = /^(?:\d+|\[\]|dataValues|_doc)$/;
/** What a store fills in, whatever it is sent. */
const OWN_FIELD = /^(?:_?id|length)$|Id$|_id$|At$|_at$/;
const DEEPEST_FIELD = 4;

function withinRecord(origin: Origin, key: string): Origin {
  const { fields = [] } = origin;
  if (WRAPPER.test(key) && fields.length === 0) return origin;
  const isFollowed = fields.length < DEEPEST_FIELD && !OWN_FIELD.test(key);
  return isFollowed ? { ...origin, fields: [...fields, key] } : { ...origin, table: undefined, fields: undefined };
}

/**
 * A field of a record as input. Most fields are only passed along, so one becomes input only where it is used as text.
 * It is then a member of the field, so that a check of it holds for its next use, and a summary knows what stands for it.
 */
export const asStoredText = (m: Machine, value: Value): Value =>
  membersOf(value).some(isStoredField)
    ? mapChoice(m.heap, value, (one) => (isStoredField(one) ? memberOf(one, AS_TEXT) : one))
    : value;

/** After `settings[row.name] = row.value`, `settings.logo` is the value of one row, which most writes do not touch. */
export function ofSomeRow(m: Machine, value: Value): Value {
  const isOfAnyRow = (one: Value): one is Unknown => isStoredField(one) && !one.origin.isOfSomeRow;
  return membersOf(value).some(isOfAnyRow)
    ? mapChoice(m.heap, value, (one) => (isOfAnyRow(one) ? memberOf(one, AS_SOME_ROW) : one))
    : value;
}

/** A record as input, for code that no longer knows which table or field it is of. */
export const recordsAsInput = (m: Machine, value: Value): Value =>
  mapChoice(m.heap, value, (one) => (isRecord(one) && !one.isInput ? memberOf(one, AS_TEXT) : one));

export const isRecord = (value: Value): value is Unknown =>
  value instanceof Unknown && value.origin.table !== undefined;

export const isStoredField = (value: Value): value is Unknown =>
  value instanceof Unknown && value.origin.fields !== undefined && !value.isInput;

function storedText({ born, origin, site }: Unknown): Unknown {
  const inflows: Inflow[] = [{ kind: 'stored', call: undefined, origin }];
  return Object.assign(new Unknown(born, FOREIGN, site), { isInput: true, inflows });
}

function originOf(holder: Origin, key: string, api: Api | undefined): Origin {
  const origin = holder.table ? withinRecord(holder, key) : holder;
  const { addon } = origin;
  if (api?.identity || origin.identity) return identified(origin, api?.identity ?? identityOfField(origin, key));
  // Prisma's client is generated, often into a folder that a checkout does not hold.
  if ((api?.isStore || key === 'PrismaClient') && origin.kind !== 'store') return { ...origin, kind: 'store' };
  if (origin.kind === 'later') return origin.slot ? { kind: 'later' } : origin;
  return addon && key !== 'default' && key !== 'prototype' ? { ...origin, addon: { ...addon, name: key } } : origin;
}

/** A value of one of the catalogue's types, in which the client writes what its rows say. */
export function inputOfType(m: Machine, type: Api, index = 0): Unknown {
  const { activation } = m.heap;
  const root = activation.code ? undefined : activation;
  const isInput = m.heap.isInRequest && type.holdsInput;
  const made = flowingFrom(m, isInput ? [{ kind: 'input', type, index, root }] : []);
  made.isCarrier = !type.isInput;
  if (made.isCarrier) made.type = 'object';
  if (!type.isInput || !type.isPlainData) made.api = type;
  return made;
}

/** How far `inputIn` looks: at the value alone, into plain objects and arrays, or into instances too. */
export type Reach = 'itself' | 'data' | 'all';

/** The input in a value as one unknown value, which stays as it is whatever happens to the objects that held it. */
export function inputIn(
  m: Machine,
  value: Value,
  reach: Reach = 'all',
  open?: Set<Obj | Unknown>,
): Unknown | undefined {
  if (value instanceof Unknown && (value.writtenAt === Infinity || reach === 'itself'))
    return value.isInput ? value : undefined;
  if (value instanceof Choice) {
    const inflows = value.members.flatMap((member, index) => {
      const from = inputIn(m, member, reach, open);
      return from ? ({ kind: 'same', from, guard: value.guards?.[index] } as const) : [];
    });
    return inflows.length > 1 || inflows[0]?.guard ? merged(m.heap, inflows) : inflows[0]?.from;
  }
  if (!(value instanceof Obj || value instanceof Unknown) || reach === 'itself' || open?.has(value)) return undefined;
  const own = value instanceof Unknown && value.isInput ? value : undefined;
  if (!m.heap.isInRequest) return own;
  if (value instanceof Obj ? !holdsData(m, value, reach) : value.isCarrier || m.heap.isFrozen(value)) return own;
  const inflows = contentsOf(m, value, reach, (open ?? new Set()).add(value));
  if (inflows.length === 0) return own;
  const made = flowingFrom(m, own ? [{ kind: 'same', from: own, guard: undefined }, ...inflows] : inflows);
  made.site = value.site;
  return made;
}

function holdsData(m: Machine, object: Obj, reach: Reach): boolean {
  if (object.kind === 'function' || (reach === 'data' && object.proto !== undefined)) return false;
  const length = object.kind === 'array' ? object.slots?.get('length') : undefined;
  // The read makes this call depend on whether a request has filled the list.
  if (length) m.heap.read(length);
  return !m.heap.isFrozen(object) || object.isChanged;
}

function contentsOf(m: Machine, holder: Obj | Unknown, reach: Reach, open: Set<Obj | Unknown>): Inflow[] {
  const inflows: Inflow[] = [];
  m.steps += 1 + ((holder.slots?.size ?? 0) >> 1);
  m.heap.noteListing(holder, () => new Set(holder.slots?.keys()));
  for (const [key, slot] of holder.slots ?? []) {
    if (key.startsWith(HIDDEN) && key !== SPREAD && key !== SIZE && key !== ENTRIES) continue;
    const value = m.heap.read(slot);
    const from =
      holder instanceof Unknown && value === holder.members?.get(key) ? undefined : inputIn(m, value, reach, open);
    if (!from) continue;
    const isSize = key === SIZE || (key === 'length' && holder instanceof Obj && holder.kind === 'array');
    if (isSize) inflows.push({ kind: 'size', from, when: ITEMS, measure: COUNT });
    else if (key === SPREAD || key === ENTRIES) inflows.push({ kind: 'same', from, guard: undefined });
    else inflows.push({ kind: 'holds', from, key: isKeySpace(key) ? ELEMENT : key, site: slot.site });
  }
  return inflows;
}
