/** The patterns, validators, setters and hooks of a Mongoose or Sequelize model. They run on data, and bound nothing. */
import { fieldAt, fieldsOf, isIndex, patternsOf, singlesIn } from '../evaluate/constants.js';
import type { Field } from '../evaluate/constants.js';
import { isFunction, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { ELEMENT, nodesIn } from '../ir.js';
import { ATTRIBUTES, HOOKS } from '../models/orms.js';
import type { Site } from '../project/site.js';
import { allOf, ANYTHING, calling, matching, under } from './shape.js';
import type { Shape } from './shape.js';

const RULE = /^\$?(?:match|set|validate)$/;

export const isModel = (value: Value): boolean =>
  membersOf(fieldAt(value, ATTRIBUTES)).some((one) => one instanceof Obj);

export function modelShape(model: Value): Shape {
  const hooks = membersOf(fieldAt(model, HOOKS)).flatMap((hook) => (isFunction(hook) ? calling(hook, hook.site) : []));
  return { bounds: [], tests: allOf([attributes(fieldAt(model, ATTRIBUTES), []), ...hooks]).tests };
}

const fieldsIn = (value: Value, open: Value[]): [string, Field][] =>
  membersOf(value).flatMap((one) =>
    open.includes(one) || isFunction(one) || !(one instanceof Obj || one instanceof Unknown) ? [] : [...fieldsOf(one)],
  );

function attributes(definition: Value, open: Value[]): Shape {
  return allOf(
    fieldsIn(definition, open).map(([key, { value, site }]) => {
      if (!site || key === 'enum' || key === HOOKS) return ANYTHING;
      if (RULE.test(key)) return rules(value, site, []);
      const fields = key === ATTRIBUTES || key === 'type' ? [] : [isIndex(key) ? ELEMENT : key];
      return under(fields, attributes(value, [...open, ...membersOf(definition)]));
    }),
  );
}

/** A function or a regex, alone or with its message: `[/\w/, 'bad']`, `{ validator, message }`, `{ is: /\w/ }`. */
function rules(written: Value, site: Site, open: Value[]): Shape {
  return allOf(
    singlesIn([written]).map((rule) => {
      const [pattern] = patternsOf(rule);
      if (pattern)
        return matching(
          rule,
          site.node && nodesIn(site.node, 'regex').some((node) => node === pattern.site.node) ? pattern.site : site,
        );
      if (isFunction(rule)) return calling(rule, site);
      const inner = rule instanceof Obj ? fieldsIn(rule, open).filter(([key]) => key !== 'message') : [];
      return allOf(inner.map(([, field]) => rules(field.value, field.site ?? site, [...open, rule])));
    }),
  );
}
