/** Classes whose fields have class-validator's decorators. */
import { fieldsAt } from '../evaluate/constants.js';
import type { LibraryCall, Obj } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import { allOf, ANYTHING, keeping, objectOf, under } from './shape.js';
import type { Reader, Shape } from './shape.js';
import { ruleShape } from './validators.js';

/** The calls that made the decorators of each field, by the prototype of its class. */
const rulesOn = new WeakMap<Obj, Map<string, LibraryCall[]>>();

export function addRule(prototype: Obj, field: string, rule: LibraryCall): void {
  const rules = rulesOn.get(prototype) ?? new Map<string, LibraryCall[]>();
  rulesOn.set(prototype, rules.set(field, [...(rules.get(field) ?? []), rule]));
}

export function classShape(owner: Obj, reader: Reader): Shape {
  const prototype = owner.slots?.get('prototype')?.value as Obj | undefined;
  const own = (prototype && rulesOn.get(prototype)) ?? new Map<string, LibraryCall[]>();
  return allOf([
    keeping((field) => !own.has(field), reader.read(owner.proto)),
    objectOf([...own].map(([name, rules]) => [name, fieldShape(rules, reader)])),
  ]);
}

function fieldShape(rules: LibraryCall[], reader: Reader): Shape {
  const has = (name: string): boolean => rules.some((rule) => rule.name === name);
  const isForEach = ({ args }: LibraryCall): boolean => args.some((arg) => fieldsAt(arg, 'each').length > 0);
  const shape = allOf(
    rules.map((rule) => {
      if (rule.name !== 'Type') {
        const shape = ruleShape(rule.name, rule.args, rule.site);
        return isForEach(rule) ? allOf([under([ELEMENT], shape), has('IsArray') ? ANYTHING : shape]) : shape;
      }
      // `@ValidateNested() @Type(() => Address)`, for one address or for a list of them.
      const nested = has('ValidateNested') ? reader.read(reader.force(rule.args[0])) : ANYTHING;
      return has('IsArray') || rules.some(isForEach) ? under([ELEMENT], nested) : nested;
    }),
  );
  return has('ValidateIf') ? { ...shape, bounds: [] } : shape;
}
