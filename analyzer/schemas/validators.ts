/** The rules of validator.js, which class-validator offers as decorators and express-validator as chains. */
import { fieldAt, fieldsAt, fieldsOf, flattened, singlesIn } from '../evaluate/constants.js';
import { Obj } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import type { Site } from '../project/site.js';
import { formatNamed, MAX_EMAIL_LENGTH } from './formats.js';
import { allOf, ANYTHING, atMost, behind, calling, matching, NUMBER, ofLength, OPEN, under } from './shape.js';
import type { Shape } from './shape.js';

const MAX_URL_LENGTH = 2084;

/** `args` are the rule's settings, without the value. */
export function ruleShape(name: string, args: readonly Value[], site: Site): Shape {
  const [first, second] = args;
  const option = (...keys: string[]): Value => keys.flatMap((key) => fieldsAt(first, key))[0]?.value;
  switch (name.toLowerCase()) {
    case 'islength':
    case 'isbytelength':
    case 'isarray':
    case 'length':
      return atMost('length', option('max') ?? (second instanceof Obj ? undefined : second), site);
    case 'maxlength':
    case 'arraymaxsize':
      return atMost('length', first, site);
    case 'max':
      return allOf([NUMBER, atMost('value', first, site)]);
    case 'isint':
    case 'isfloat':
    case 'toint':
    case 'tofloat':
      return allOf([NUMBER, atMost('value', option('max', 'lt'), site)]);
    case 'matches':
      return matching(first, site);
    case 'custom':
    case 'customsanitizer':
      return calling(first, site);
    case 'isemail':
      return option('ignore_max_length') ? ANYTHING : ofLength(MAX_EMAIL_LENGTH, site);
    case 'isurl':
      return option('validate_length', 'max_allowed_length') ? ANYTHING : ofLength(MAX_URL_LENGTH, site);
    default:
      return formatNamed(name) ?? ANYTHING;
  }
}

const LOCATIONS: Record<string, string[]> = {
  body: ['body'],
  query: ['query'],
  param: ['params'],
  header: ['headers'],
  cookie: ['cookies'],
};
const EVERYWHERE = Object.values(LOCATIONS).flat();

/** What an express-validator chain, given by its calls from first to last, says of the request. */
export function chainShape([start, ...rules]: LibraryCall[]): Shape {
  if (!start) return ANYTHING;
  if (start.name === 'checkSchema') return keyedRules(start);
  if (start.name === 'oneOf') return ANYTHING;
  let [shape, passed, isConditional] = [OPEN, ANYTHING, false];
  for (const [index, rule] of rules.entries()) {
    const added = behind(passed, ruleShape(rule.name, rule.args, rule.site));
    isConditional ||= rule.name === 'if';
    shape = allOf([shape, isConditional || rules[index - 1]?.name === 'not' ? { ...added, bounds: [] } : added]);
    if (rule.name === 'bail') passed = shape;
  }
  const paths = start.args[0] ? singlesIn([start.args[0]]) : [''];
  return placed(LOCATIONS[start.name] ?? EVERYWHERE, paths, shape);
}

/** `checkSchema({ name: { in: 'body', isLength: { options: { max: 80 } } } })` */
function keyedRules({ args: [schema], site }: LibraryCall): Shape {
  const fieldShape = (rules: Value): Shape =>
    allOf(
      [...(rules instanceof Obj ? fieldsOf(rules) : [])].map(([name, rule]) =>
        fieldAt(rule.value, 'negated') || fieldAt(rule.value, 'if')
          ? ANYTHING
          : ruleShape(name, flattened([fieldAt(rule.value, 'options')]), rule.site ?? site),
      ),
    );
  const fields = schema instanceof Obj ? [...fieldsOf(schema)] : [];
  return allOf(fields.map(([path, { value }]) => placed(EVERYWHERE, [path], allOf([OPEN, fieldShape(value)]))));
}

/** Paths are written like `items.*.name` or `items[*].name`. */
function placed(locations: string[], paths: unknown[], shape: Shape): Shape {
  const fields = paths
    .filter((path) => typeof path === 'string')
    .map((path) => (path.match(/[^.[\]]+/g) ?? []).map((key) => (key === '*' ? ELEMENT : key)));
  return allOf(locations.flatMap((location) => fields.map((path) => under([location, ...path], shape))));
}
