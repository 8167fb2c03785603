/** Classes whose fields have class-validator's decorators. */
import { ELEMENT } from '../../ir.js';
import type { Call } from '../../link/graph.js';
import { LibraryToken } from '../../link/tokens.js';
import type { FunctionToken } from '../../link/tokens.js';
import { allOf, anyOf, ANYTHING, keeping, objectOf, under } from './shape.js';
import type { Reader, Shape } from './shape.js';
import { ruleShape } from './validators.js';

export function classShape(token: FunctionToken, reader: Reader): Shape {
  const { frame, id } = token.site;
  const decorators = new Map<string, Call[]>();
  const inherited: Shape[] = [];
  for (const made of frame.fn.code)
    if (made.op === 'inherit' && made.object === id) inherited.push(reader.read(frame.node(made.parent)));
    else if (made.op === 'decorate' && made.owner === id && made.member !== undefined) {
      const rules = frame.node(made.decorator).tokens.flatMap((one) => (one instanceof LibraryToken && one.call) || []);
      decorators.set(made.member, [...(decorators.get(made.member) ?? []), ...rules]);
    }
  const own = [...decorators].filter(([, rules]) => rules.length > 0);
  return allOf([
    keeping((field) => !own.some(([name]) => name === field), allOf(inherited)),
    objectOf(own.map(([name, rules]) => [name, fieldShape(rules, reader)])),
  ]);
}

function fieldShape(rules: Call[], reader: Reader): Shape {
  const has = (name: string): boolean => rules.some((rule) => rule.name === name);
  const isForEach = ({ args }: Call): boolean => args.some((arg) => reader.folder.fields(arg, 'each').length > 0);
  return allOf(
    rules.map((rule) => {
      if (rule.name !== 'Type') {
        const shape = ruleShape(rule.name, rule.args, rule, reader);
        return isForEach(rule) ? allOf([under([ELEMENT], shape), has('IsArray') ? ANYTHING : shape]) : shape;
      }
      // `@ValidateNested() @Type(() => Address)`, for one address or for a list of them.
      const types = has('ValidateNested') ? rule.frame.callees.filter(({ call }) => call === rule) : [];
      const nested = anyOf(types.map(({ result }) => reader.read(result)));
      return has('IsArray') || rules.some(isForEach) ? under([ELEMENT], nested) : nested;
    }),
  );
}
