/** Schemas that are built by calls: zod, Joi, yup, TypeBox and valibot. They mostly agree on what a name means. */
import { ELEMENT, KEY } from '../../ir.js';
import type { Call, Node } from '../../link/graph.js';
import { HARMLESS, NO_LIMIT } from '../limits.js';
import { ITEMS } from '../traits.js';
import { formatNamed, MAX_EMAIL_LENGTH } from './formats.js';
import { jsonSchemaShape } from './json-schema.js';
import { fieldsOf, flattened } from './objects.js';
import {
  allOf,
  anyOf,
  ANYTHING,
  atMost,
  calling,
  COLLECTION,
  exactly,
  FIXED,
  keeping,
  matching,
  ofLength,
  under,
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

const isOwn = ([field = KEY]: string[]): boolean => field === KEY;

/** The shape after one call in a chain, given the shape before it. */
export function builtShape(call: Call, library: string, before: Shape, reader: Reader): Shape {
  const { folder } = reader;
  const { args } = call;
  const [first, second] = args;
  const name = call.name.replace(/^[A-Z]/, (capital) => capital.toLowerCase());
  const each = (nodes = call.written): Shape[] => flattened(nodes).map((node) => reader.read(node));
  const and = (...shapes: Shape[]): Shape => allOf([before, ...shapes]);
  const keywords = (node: Node | undefined): Shape[] =>
    library === 'typebox' ? (node?.tokens.map((token) => jsonSchemaShape(token, reader)) ?? []) : [];
  // `schema.pick(keys)`, or `pick(schema, keys)`.
  const [whole, mask] = second ? [reader.read(first), second] : [before, first];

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
      return exactly(first, folder);
    case 'valid':
    case 'equal':
      return and(second ? FIXED : exactly(first, folder));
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
    case 'pipe':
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
    case 'compile':
    case 'compileAsync':
      return and(reader.read(first));
    case 'preprocess':
      return allOf([calling(first, call), reader.read(second)]);
    case 'lazy':
      return anyOf(call.frame.callees.filter((one) => one.call === call).map(({ result }) => reader.read(result)));
    case 'pick':
    case 'omit':
      return keeping((field) => namesIn(mask, reader).includes(field) === (name === 'pick'), whole);
    case 'max':
    case 'length':
    case 'lt':
    case 'lte':
    case 'less':
    case 'lessThan':
      return and(atMost(before.isNumber ? 'value' : 'length', first, call, folder));
    case 'maxLength':
    case 'maxBytes':
      return atMost('length', first, call, folder);
    case 'maxValue':
      return atMost('value', first, call, folder);
    case 'regex':
    case 'regExp':
    case 'matches':
    case 'pattern': {
      if (name === 'pattern' && second?.tokens.length && second.call) return and(under([ELEMENT], reader.read(second)));
      // Only Joi stops at the first rule that fails: the others run the regex on text that is too long, too.
      const rule = matching(first, call, folder, library === 'joi' ? before : undefined);
      return and(folder.fields(second, 'invert').length > 0 ? { ...rule, bounds: [] } : rule);
    }
    case 'refine':
    case 'superRefine':
    case 'transform':
    case 'custom':
    case 'external':
    case 'test': {
      const rule = calling(
        name === 'test' ? args.at(-1) : first,
        call,
        library === 'joi' || name === 'transform' ? before : undefined,
      );
      return and(rule);
    }
    case 'email':
      return and(formatNamed(name) ?? ANYTHING, library === 'joi' ? ofLength(MAX_EMAIL_LENGTH, call) : ANYTHING);
    case 'strip':
      return library === 'zod' ? before : FIXED;
    default:
      return and(formatNamed(name) ?? ANYTHING, ...keywords(first));
  }
}

/** `{ name: true }` or `['name']`. */
const namesIn = (mask: Node | undefined, { folder }: Reader): unknown[] => [
  ...(mask?.tokens ?? []).flatMap((token) => [...fieldsOf(token).keys()]),
  ...folder.constants(mask).flat(),
];
