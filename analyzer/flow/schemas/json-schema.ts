import { ELEMENT, KEY } from '../../ir.js';
import type { Token } from '../../link/tokens.js';
import { formatNamed } from './formats.js';
import { fieldsOf, flattened } from './objects.js';
import { allOf, anyOf, ANYTHING, atMost, exactly, matching, objectOf, under } from './shape.js';
import type { Reader, Shape } from './shape.js';

const STRUCTURAL = ['properties', 'items', 'anyOf', 'oneOf', 'allOf', 'enum', 'const', 'maxLength', 'pattern', '$ref'];

/** As against an object whose fields are schemas, one of which may well be called `type` or `items`. */
export function isJsonSchema(token: Token, { folder }: Reader): boolean {
  const fields = fieldsOf(token);
  const type = fields.get('type')?.value;
  if (!type) return fields.size > 0 && [...fields.keys()].some((key) => STRUCTURAL.includes(key)) && !isMap(token);
  return folder.constants(type).some((name) => typeof name === 'string' || Array.isArray(name));
}

const isMap = (token: Token): boolean =>
  [...fieldsOf(token)].some(([key, { value }]) => key !== 'properties' && key !== 'items' && value.call?.apis.length) ||
  (fieldsOf(token).get('items')?.value.call !== undefined && !fieldsOf(token).has('maxItems'));

/** Also reads TypeBox's options, which are JSON Schema's keywords. */
export function jsonSchemaShape(token: Token, reader: Reader): Shape {
  const { folder } = reader;
  const keywords = fieldsOf(token);
  const shapes = [...keywords].map(([keyword, { value, site }]): Shape => {
    const each = (): Shape[] => flattened([value]).map((schema) => reader.read(schema));
    switch (keyword) {
      case 'type':
        return anyOf(folder.constants(value).flat().map(named));
      case 'format':
        return anyOf(folder.texts(value).map(named));
      case 'enum':
      case 'const':
        return exactly(value, folder);
      case 'maxLength':
      case 'maxItems':
      case 'maxProperties':
        return atMost('length', value, site, folder);
      case 'maximum':
      case 'exclusiveMaximum':
        return atMost('value', value, site, folder);
      case 'properties':
        return anyOf(
          value.tokens.map((fields) =>
            objectOf([...fieldsOf(fields)].map(([key, field]) => [key, reader.read(field.value)])),
          ),
        );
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
        return anyOf(folder.texts(value).map((reference) => referenced(reference, reader)));
      default:
        return ANYTHING;
    }
  });
  // Ajv tries `pattern` after the length, and stops at the first error.
  const others = allOf(shapes);
  const pattern = keywords.get('pattern');
  return pattern ? allOf([others, matching(pattern.value, pattern.site, folder, others)]) : others;
}

const named = (name: unknown): Shape => formatNamed(String(name)) ?? ANYTHING;

/** `#/definitions/name`, in the document being read. */
function referenced(reference: string, reader: Reader): Shape {
  const [start, ...keys] = reference.split('/');
  if (start !== '#' || keys.length === 0) return ANYTHING;
  const targets = reader.open.map((root) =>
    keys.reduce((node, key) => node && reader.folder.fields(node, key)[0]?.value, root as typeof root | undefined),
  );
  return reader.read(targets.find(Boolean));
}
