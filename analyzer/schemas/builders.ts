/** Schemas that are built by calls: zod, Joi, yup, TypeBox and valibot. They mostly agree on what a name means. */
import { fieldAt, fieldsAt, fieldsOf, flattened, libraryValue, singlesIn } from '../evaluate/constants.js';
import { Obj, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { ELEMENT, KEY } from '../ir.js';
import { HARMLESS, NO_LIMIT } from '../models/limit.js';
import { ITEMS } from '../models/traits.js';
import { formatNamed, MAX_EMAIL_LENGTH } from './formats.js';
import { extendedShapes } from './joi-extensions.js';
import { jsonSchemaShape } from './json-schema.js';
import {
  allOf,
  anyOf,
  ANYTHING,
  atMost,
  behind,
  calling,
  COLLECTION,
  exactly,
  FIXED,
  followedBy,
  keeping,
  matching,
  ofACopy,
  ofLength,
  REWRITTEN,
  under,
  withEveryRule,
} from './shape.js';
import type { Reader, Shape } from './shape.js';

/** zod drops the fields that an object's schema does not name, so the client chooses neither their names nor their number. */
const STRIPPED: Shape = {
  bounds: [
    { fields: [], limit: { ...NO_LIMIT, stops: ITEMS }, isOfOutput: true },
    { fields: [KEY], limit: HARMLESS, isOfOutput: true },
  ],
  tests: [],
};

const isOwn = ([field = KEY]: readonly string[]): boolean => field === KEY;

/** The shape after one call in a chain, given the shape before it. */
export function builtShape(call: LibraryCall, library: string, before: Shape, reader: Reader): Shape {
  const { args, site } = call;
  const [first, second] = args;
  const name = (call.callee instanceof Unknown ? call.callee.key : call.name).replace(/^[A-Z]/, (capital) =>
    capital.toLowerCase(),
  );
  const each = (values = args): Shape[] => flattened(values).map((value) => reader.read(value));
  const and = (...shapes: Shape[]): Shape => {
    const shape = shapes.reduce(followedBy, before);
    return args.some((arg) => fieldAt(arg, 'abort') === true) ? { ...shape, barrier: shape } : shape;
  };
  const keywords = (value: Value): Shape[] =>
    library === 'typebox' && value instanceof Obj ? [jsonSchemaShape(value, reader)] : [];
  const stopsEarly = library === 'joi' || library === 'vine' || library === 'yup';
  // `schema.pick(keys)`, or `pick(schema, keys)`.
  const [whole, mask] = second ? [reader.read(first), second] : [before, first];

  const extended = library === 'joi' ? extendedShapes(call, name, before, reader) : [];
  if (extended.length > 0) return and(...extended);

  switch (name) {
    case 'object':
    case 'strictObject':
    case 'looseObject':
    case 'keys':
    case 'shape':
    case 'append':
    case 'extend':
    case 'safeExtend':
    case 'merge': {
      const added = reader.read(first);
      const kept = keeping((field) => !added.bounds.some(({ fields }) => fields[0] === field), before);
      return allOf([kept, added, library === 'zod' && name === 'object' ? STRIPPED : ANYTHING]);
    }
    case 'passthrough':
    case 'loose':
    case 'catchall':
      return { ...before, bounds: before.bounds.filter(({ fields, isOfOutput }) => !isOfOutput || !isOwn(fields)) };
    case 'literal':
      return exactly(first);
    case 'valid':
    case 'equal':
      return and(args.length > 1 ? FIXED : exactly(first));
    case 'array':
    case 'set':
      return allOf([COLLECTION, under([ELEMENT], first ? reader.read(first) : before), ...keywords(second)]);
    case 'items':
    case 'of':
    case 'tuple':
    case 'ordered':
      return and(under([ELEMENT], anyOf(each())));
    case 'record':
    case 'map':
      return allOf([under([KEY], reader.read(second && first)), under([ELEMENT], reader.read(second ?? first))]);
    case 'union':
    case 'alternatives':
    case 'try':
      return anyOf(each());
    case 'discriminatedUnion':
    case 'variant':
      return anyOf(each(args.slice(1, 2)));
    case 'or':
      return library === 'zod' ? anyOf([before, ...each()]) : before;
    case 'trim':
    case 'trimStart':
    case 'trimEnd':
    case 'truncate':
    case 'replace':
    case 'overwrite':
      // Joi and yup change the text before any rule, wherever in the chain that is asked for.
      return library === 'joi' || library === 'yup' ? ofACopy(before) : and(REWRITTEN);
    case 'catch':
    case 'failover':
      return ofACopy(before);
    case 'prefs':
    case 'preferences':
    case 'options':
      return fieldAt(first, 'abortEarly') === false ? withEveryRule(before) : before;
    case 'pipe':
      return library === 'zod'
        ? each().reduce((all, next) => followedBy({ ...all, barrier: all }, next), before)
        : and(...each());
    case 'check':
    case 'and':
    case 'concat':
    case 'intersection':
    case 'intersect':
    case 'intersectionType':
    case 'composite':
      return and(...each());
    case 'optional':
    case 'nullable':
    case 'nullish':
    case 'partial':
    case 'required':
    case 'readonly':
    case 'create':
    case 'compile':
    case 'compileAsync':
      return and(reader.read(first));
    case 'preprocess':
      return allOf([calling(first, site), ofACopy(reader.read(second))]);
    case 'lazy':
    case 'recursive':
      return reader.read(reader.force(first));
    case 'pick':
    case 'omit':
      return keeping((field) => namesIn(mask).includes(field) === (name === 'pick'), whole);
    case 'max':
    case 'length':
    case 'lt':
    case 'lte':
    case 'less':
    case 'lessThan':
      return and(atMost(before.isNumber ? 'value' : 'length', first, site));
    case 'maxLength':
    case 'maxBytes':
      return and(atMost('length', first, site));
    case 'maxValue':
      return atMost('value', first, site);
    case 'regex':
    case 'regExp':
    case 'matches':
    case 'pattern': {
      if (name === 'pattern' && libraryValue(second)?.call) return and(under([ELEMENT], reader.read(second)));
      // zod and valibot go on after a rule has failed, and so run the regex on text that is too long, too.
      const rule = matching(first, site, stopsEarly ? before : undefined);
      return and(fieldsAt(second, 'invert').length > 0 ? { ...rule, bounds: [] } : rule);
    }
    case 'refine':
    case 'superRefine':
    case 'transform':
    case 'custom':
    case 'external':
    case 'test': {
      const rule = calling(name === 'test' ? args.at(-1) : first, site, library === 'joi' ? before : undefined);
      if (name !== 'transform') return and(rule);
      return library === 'yup' ? ofACopy(and(rule)) : and(behind(before, rule), REWRITTEN);
    }
    case 'email':
      return and(formatNamed(name) ?? ANYTHING, library === 'joi' ? ofLength(MAX_EMAIL_LENGTH, site) : ANYTHING);
    case 'strip':
      return library === 'zod' ? before : FIXED;
    default:
      return and(formatNamed(name) ?? ANYTHING, ...keywords(first));
  }
}

/** `{ name: true }` or `['name']`. */
const namesIn = (mask: Value): unknown[] => [
  ...(mask instanceof Obj ? fieldsOf(mask).keys() : []),
  ...singlesIn([mask]),
];
