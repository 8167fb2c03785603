import { fieldAt, fieldsOf, flattened, libraryValue, singlesIn, textsOf } from '../evaluate/constants.js';
import type { Field } from '../evaluate/constants.js';
import { Obj } from '../evaluate/values.js';
import { ELEMENT, KEY } from '../ir.js';
import { formatNamed } from './formats.js';
import { allOf, ANYTHING, anyOf, atMost, exactly, matching, objectOf, under } from './shape.js';
import type { Reader, Shape } from './shape.js';

const STRUCTURAL = ['properties', 'items', 'anyOf', 'oneOf', 'allOf', 'enum', 'const', 'maxLength', 'pattern', '$ref'];

/** As against an object whose fields are schemas, one of which may well be called `type` or `items`. */
export function isJsonSchema(object: Obj): boolean {
  const fields = fieldsOf(object);
  const type = fields.get('type')?.value;
  if (type !== undefined) return singlesIn([type]).some((name) => typeof name === 'string');
  return [...fields.keys()].some((key) => STRUCTURAL.includes(key)) && !isMap(fields);
}

const isMap = (fields: Map<string, Field>): boolean =>
  [...fields].some(
    ([key, { value }]) => key !== 'properties' && !(key === 'items' && fields.has('maxItems')) && libraryValue(value),
  );

/** Also reads TypeBox's options, which are JSON Schema's keywords. */
export function jsonSchemaShape(object: Obj, reader: Reader): Shape {
  const keywords = fieldsOf(object);
  const shapes = [...keywords].map(([keyword, { value, site = object.site }]): Shape => {
    const each = (): Shape[] => flattened([value]).map((schema) => reader.read(schema));
    switch (keyword) {
      case 'type':
        return anyOf(singlesIn([value]).map(named));
      case 'format':
        return anyOf(textsOf(value).map(named));
      case 'enum':
      case 'const':
        return exactly(value);
      case 'maxLength':
      case 'maxItems':
      case 'maxProperties':
        return atMost('length', value, site);
      case 'maximum':
      case 'exclusiveMaximum':
        return atMost('value', value, site);
      case 'properties':
        return value instanceof Obj
          ? objectOf([...fieldsOf(value)].map(([key, field]) => [key, reader.read(field.value)]))
          : ANYTHING;
      case 'items':
        return under([ELEMENT], anyOf(each()));
      case 'additionalProperties':
        return keywords.has('properties') ? ANYTHING : under([ELEMENT], reader.read(value));
      case 'propertyNames':
        return under([KEY], reader.read(value));
      case 'allOf':
        return allOf(each());
      case 'anyOf':
      case 'oneOf':
        return anyOf(each());
      case '$ref':
        return anyOf(textsOf(value).map((reference) => referenced(reference, reader)));
      default:
        return ANYTHING;
    }
  });
  // Ajv tries `pattern` after the length, and stops at the first error.
  const others = allOf(shapes);
  const pattern = keywords.get('pattern');
  return pattern ? allOf([others, matching(pattern.value, pattern.site ?? object.site, others)]) : others;
}

const named = (name: unknown): Shape => formatNamed(String(name)) ?? ANYTHING;

/** `#/definitions/name`, in the document being read. */
function referenced(reference: string, reader: Reader): Shape {
  const [start, ...keys] = reference.split('/');
  if (start !== '#' || keys.length === 0) return ANYTHING;
  return reader.read(reader.open.map((root) => keys.reduce(fieldAt, root)).find(Boolean));
}
