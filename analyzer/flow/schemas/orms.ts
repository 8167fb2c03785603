/** The patterns, validators, setters and hooks of a Mongoose or Sequelize model. They run on data, and bound nothing. */
import { ELEMENT } from '../../ir.js';
import type { Node } from '../../link/graph.js';
import { isCallable } from '../../link/registry.js';
import type { Token } from '../../link/tokens.js';
import { fieldsOf, flattened } from './objects.js';
import { allOf, ANYTHING, calling, matching, under } from './shape.js';
import type { Reader, Shape } from './shape.js';

export const ATTRIBUTES = '$attributes';
export const HOOKS = '$hooks';

const RULE = /^\$?(?:match|set|validate)$/;
const MAX_NESTING = 4;

export const isModel = ({ stores }: Token): boolean => stores.some(({ key }) => key === ATTRIBUTES);

export function modelShape({ stores }: Token, reader: Reader): Shape {
  const parts = stores.map(({ key, value, site }) =>
    key === ATTRIBUTES ? attributes(value, reader, 0) : key === HOOKS ? calling(value, site) : ANYTHING,
  );
  return { bounds: [], tests: allOf(parts).tests };
}

function attributes(definition: Node, reader: Reader, depth: number): Shape {
  const stores = depth < MAX_NESTING ? definition.tokens.flatMap((token) => token.stores) : [];
  return allOf(
    stores.map(({ key, value }) => {
      if (RULE.test(key)) return rules(value, reader, 0);
      if (key === 'type' || key === 'enum' || key === HOOKS) return ANYTHING;
      return under(key === ATTRIBUTES ? [] : [/^\d/.test(key) ? ELEMENT : key], attributes(value, reader, depth + 1));
    }),
  );
}

/** A function or a regex, alone or with its message: `[/\w/, 'bad']`, `{ validator, message }`, `{ is: /\w/ }`. */
function rules(written: Node, reader: Reader, depth: number): Shape {
  return allOf(
    flattened([written]).map((rule) => {
      const [pattern] = reader.folder.patterns(rule);
      if (pattern) return matching(rule, rule, reader.folder);
      if (rule.tokens.some(isCallable)) return calling(rule, rule);
      const inner = depth < 2 ? rule.tokens.flatMap((token) => [...fieldsOf(token)]) : [];
      return allOf(inner.map(([key, { value }]) => (key === 'message' ? ANYTHING : rules(value, reader, depth + 1))));
    }),
  );
}
