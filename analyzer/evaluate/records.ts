/** Databases and caches: which table a call is about, what it saves there, and what finding a record proves. */
import { ELEMENT } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Bound } from '../models/limit.js';
import { NO_LIMIT } from '../models/limit.js';
import type { Row } from '../models/row.js';
import { KEY_VALUE_STORE, KEY_VALUE_WRITES, STORE_METHODS } from '../models/stores.js';
import { PATH_FORMS } from '../models/traits.js';
import { join, usable } from './choices.js';
import { objectOf } from './collections.js';
import { fieldAt, fieldsOf, flattened, literalOf, textsOf } from './constants.js';
import { asksForTheClient, identified } from './identity.js';
import { isClass } from './injector.js';
import type { Machine } from './machine.js';
import { isCallable } from './unknown-calls.js';
import { asStoredText, inputIn } from './unknowns.js';
import type { Call, LibraryCall, Moment, Origin, Value } from './values.js';
import { HOLE, isFunction, isInput, membersOf, Obj, Unknown } from './values.js';

/** Input that a request has given to a store, as a record or a part of one. */
export interface Saved extends Moment {
  data: Unknown;
  method: string;
}

/** The field that stands for the whole of what a key-value store has under a key. */
export const WHOLE_VALUE = 'value';
export const KEY_PREFIX = 'the key ';

const CHANGES = /^(?:create|insert|save|upsert|set|incr|expire|count)/i;
const STORE: Origin = { kind: 'store' };
const ID = /^_?(?:uu)?id$|I[dD]$|_id$/;
/** The fields of an argument that hold the record, and not a filter or an option. */
const DATA_FIELDS = ['data', 'create', 'update', '$set', '$setOnInsert', '$push'];

/** `Note`, `notes` and `notesTable` are one table. */
export const tableNamed = (name: string): string =>
  name
    .toLowerCase()
    .replace(/ as .*|_/g, '')
    .replace(/(?<=.)(?:table|entity|model)$/, '')
    .replace(/ies?$/, 'y')
    .replace(/(?<=ss|x|[cs]h)es?$|(?<=u)ses?$|(?<!s)s$/, '');

/** Of a model, an entity's class or an instance of that. */
export function tableOfValue(value: Value): string | undefined {
  const [one] = membersOf(usable(value));
  if (one instanceof Unknown) return one.origin.fields ? undefined : one.origin.table;
  const owner = one instanceof Obj && !isFunction(one) ? fieldAt(one, 'constructor') : one;
  return isFunction(owner) && owner.code?.ir.kind === 'class' ? tableNamed(owner.code.ir.name) : undefined;
}

function tableOfCall(
  { callee, name, receiver, args: [first] }: LibraryCall,
  { specifier = '', table, fields }: Origin,
): string | undefined {
  if (KEY_VALUE_STORE.test(specifier)) {
    const [start] = textsOf(first).map((key) => key.split(HOLE)[0]);
    return start ? KEY_PREFIX + start : undefined;
  }
  const holder = callee instanceof Unknown ? callee.parent : undefined;
  const isNaming =
    STORE_METHODS.names.test(name) || (specifier === 'knex' && !holder) || /^(?:knex|db|trx)$/.test(name);
  const written = isNaming ? literalOf(first) : undefined;
  if (written) return tableNamed(written);
  const isRecord = STORE_METHODS.writes.test(name) && first instanceof Unknown && first.isInput;
  const known = tableOfValue(receiver) ?? (fields ? tableOfValue(holder) : table);
  const given = isNaming || (!known && !isRecord) ? tableOfValue(first) : undefined;
  // `prisma.note.findMany()`
  const isDelegate =
    holder?.parent &&
    !holder.isInput &&
    !holder.api &&
    !holder.origin.fields &&
    /^(?:find|create|update|upsert)/.test(name);
  return given ?? known ?? (isDelegate ? tableNamed(holder.key) : undefined);
}

/** The origin of what a call of a store gives. */
export function originAfter(m: Machine, call: LibraryCall): Origin {
  const { callee, name, args } = call;
  if (!(callee instanceof Unknown) || callee.origin.kind !== 'store') return STORE;
  const { origin } = callee;
  const table = tableOfCall(call, origin);
  const isLookUp = m.heap.isInRequest && !CHANGES.test(name) && asksForTheClient(args);
  const after =
    table || origin.table ? { ...origin, table, fields: table ? fieldsGiven(call, table) : undefined } : origin;
  return identified(after, isLookUp ? 'user' : origin.identity);
}

/** Where a call gives one field of a record, that field. */
function fieldsGiven({ name, args }: LibraryCall, table: string): string[] | undefined {
  if (!table.startsWith(KEY_PREFIX)) return name === 'get' && typeof args[0] === 'string' ? [args[0]] : undefined;
  return /^hget$/i.test(name) ? [literalOf(args[1]) ?? ELEMENT] : /^h/i.test(name) ? undefined : [WHOLE_VALUE];
}

const worksOnText = memoized(
  (rows: readonly Row[]): boolean =>
    rows.some(({ watched, effect, flows }) => watched ?? effect ?? flows?.some((flow) => flow.includes('~>'))),
  new WeakMap(),
);

/** The call with each stored field as input, if it works on text. */
export function withStoredText(m: Machine, rows: readonly Row[], call: Call): Call {
  if (!m.request || !worksOnText(rows)) return call;
  const [receiver, ...args] = [call.receiver, ...call.args].map((operand) => asStoredText(m, operand));
  return { ...call, receiver, args };
}

/** Whether a method is a store's own, though the language has one of that name. */
export const isStoreMethod = ({ parent, key, origin }: Unknown, { args }: Call): boolean =>
  origin.kind === 'store' &&
  tableOfValue(parent) !== undefined &&
  !parent?.api &&
  (STORE_METHODS.isAlsoBuiltIn.test(key) || (key === 'join' && args.length > 1));

/** Notes the input that a call saves, and the regexes that it leaves to the database. */
export function noteSaved(m: Machine, call: LibraryCall, table: string | undefined): void {
  if (!m.heap.isInRequest) return;
  if (m.seen.compiled.length > 0) notePatterns(m, call.args);
  if (!table) return;
  const { site, activation, guard, loops, name } = call;
  for (const record of table.startsWith(KEY_PREFIX) ? valuesSet(m, call) : recordsWritten(m, call)) {
    const data = inputIn(m, record);
    if (data)
      m.seen.saved.set(table, [
        ...(m.seen.saved.get(table) ?? []),
        { site, activation, guard, loops, data, method: name },
      ]);
  }
}

function notePatterns(m: Machine, args: readonly Value[]): void {
  const open = new Set(args.flatMap(membersOf));
  for (const one of open) {
    if (!(one instanceof Obj) || m.heap.isFrozen(one) || one.proto !== undefined) continue;
    if (one.pattern) m.seen.patternsStored.add(one.pattern.site);
    for (const { value } of fieldsOf(one).values()) for (const inner of membersOf(value)) open.add(inner);
  }
}

function recordsWritten(m: Machine, { name, receiver, args }: LibraryCall): Value[] {
  if (!STORE_METHODS.writes.test(name)) return [];
  const [first, second] = args;
  if (typeof first === 'string') return [objectOf(m, { [first]: second })];
  // Mongoose and TypeORM take the filter first, and Sequelize the values.
  const isFilterFirst =
    /update|replace/i.test(name) &&
    second !== undefined &&
    !isCallable(second) &&
    !fieldAt(second, 'where') &&
    !fieldAt(second, 'transaction');
  const given =
    name === 'save' && !(first instanceof Obj || isInput(first))
      ? receiver
      : isClass(first)
        ? args.at(-1)
        : isFilterFirst
          ? second
          : first;
  const parts = DATA_FIELDS.flatMap((key) => fieldAt(given, key) ?? []);
  const isPrisma = parts.length > 0 && !(fieldAt(given, '$set') ?? fieldAt(given, '$push')) && hasOnlyOptions(given);
  return flattened(isPrisma ? parts : [given, ...parts]);
}

const hasOnlyOptions = (given: Value): boolean =>
  given instanceof Obj &&
  [...fieldsOf(given).keys()].every((key) =>
    /^(?:data|create|update|where|select|include|omit|skipDuplicates)$/.test(key),
  );

function valuesSet(m: Machine, { name, args }: LibraryCall): Value[] {
  const from = KEY_VALUE_WRITES[name.toLowerCase()];
  const [first, second] = from === undefined ? [] : args.slice(from);
  if (!/^h/i.test(name)) return [objectOf(m, { [WHOLE_VALUE]: first })];
  return [second === undefined ? first : objectOf(m, { [literalOf(first) ?? ELEMENT]: second })];
}

type Filter = [field: string, key: Value];

/** The fields that each query being built has been told to equal something. */
const filters = new WeakMap<Unknown, Filter[]>();

function filtersAt({ name, receiver, args: [first, second, third] }: LibraryCall): Filter[] {
  const earlier = (receiver instanceof Unknown && !/^or[A-Z]/.test(name) && filters.get(receiver)) || [];
  if (!STORE_METHODS.filters.test(name)) return earlier;
  if (typeof first === 'string')
    return third === undefined || second === '=' ? [...earlier, [first, third ?? second]] : earlier;
  const where = fieldAt(first, 'where') ?? first;
  if (where instanceof Obj)
    return [...earlier, ...Array.from(fieldsOf(where), ([field, { value }]): Filter => [field, value])];
  return /^find/.test(name) ? [['id', where]] : earlier;
}

/** The text that a key was made from, by changes that leave its length about the same. */
function spellingsOf(key: Unknown): Unknown[] {
  const [only, another] = key.isCyclic ? [] : key.inflows;
  if (only?.kind !== 'effect' || another) return [key];
  const { name, args } = only.call;
  const isSlight =
    /^(?:to(?:Lower|Upper)Case|toString|String)$/.test(name) || (name === 'replace' && typeof args[0] === 'string');
  return isSlight ? [key, ...spellingsOf(only.from)] : [key];
}

/**
 * A key that a store has a record for is stored data, and not the client's, unless some request saves its input in that
 * field. Only an id is taken to be no path of the client's making: a name may have been chosen elsewhere.
 */
export function foundInStore(m: Machine, call: LibraryCall, record: Unknown): Value {
  const asked = m.heap.isInRequest ? filtersAt(call).filter(([, key]) => isInput(key)) : [];
  if (asked.length === 0) return record;
  filters.set(record, asked);
  const throws = STORE_METHODS.findsOneOrThrows.test(call.name);
  if (!throws && !STORE_METHODS.findsOne.test(call.name)) return record;
  const { table } = record.origin;
  let { guard } = m.heap;
  for (const [field, key] of asked)
    for (const data of spellingsOf(inputIn(m, key, 'itself') as Unknown))
      guard = {
        kind: 'within',
        parent: guard,
        data,
        // It is read once every request has run.
        get bounds(): Bound[] {
          const isChosen = !table || m.seen.saved.get(table)?.some((saved) => mayHold(saved.data, field));
          const stops = (isChosen ? 0 : ~PATH_FORMS) | (ID.test(field) ? PATH_FORMS : 0);
          return [{ fields: [], limit: { ...NO_LIMIT, stops } }];
        },
      };
  if (!throws) return join(m.heap, [record, null], [guard]);
  m.heap.guard = guard;
  return record;
}

/** Whether a record may have input in that field. */
export const mayHold = ({ inflows }: Unknown, field: string): boolean =>
  inflows.some((inflow) => inflow.kind !== 'holds' || inflow.key === field || inflow.key === ELEMENT);
