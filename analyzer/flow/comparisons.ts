/** What a comparison proves. */
import { numberOf, settingOf, textOf, textsOf } from '../evaluate/constants.js';
import { HOLE, isInput, isNullish, isPrimitive, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Comparison, Outcome, Value } from '../evaluate/values.js';
import { nameOf } from '../ir.js';
import type { Node } from '../ir.js';
import { HARMLESS, MAX_DOUBT, NO_LIMIT } from '../models/limit.js';
import { ESCAPE, ITEMS, MAGNITUDE, NUMERIC } from '../models/traits.js';
import type { Site } from '../project/site.js';
import { CHECKS, startingWith } from './checks.js';
import { accessOf, both, factOn, factsAbout } from './facts.js';
import type { Fact, Facts } from './facts.js';
import { signedWith } from './signatures.js';
import { unchangedBy } from './unchanged.js';

type FactsIf = (value: Value, outcome: Outcome) => Facts;

/** One side of a comparison, with how it is written. */
export interface Side {
  value: Value;
  node: Node | undefined;
  site: Site | undefined;
}

const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' };
const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' };
const FILE_CONTENTS = ['buffer', 'data', 'path', 'filepath', 'tempFilePath'];
const LIMIT_NAME = /max|limit/i;

export function sidesOf({ left, right, site }: Comparison): [Side, Side] {
  const written = site?.node?.op === 'binary' ? site.node : undefined;
  return [
    { value: left, node: written?.left, site },
    { value: right, node: written?.right, site },
  ];
}

export function compare(comparison: Comparison, holds: boolean, factsIf: FactsIf): Facts {
  const { operator: written, left, right } = comparison;
  if (written === '~') return ifFound(left, holds);
  if (written === 'in') return holds && right instanceof Obj ? factsAbout(left, HARMLESS) : [];
  const loose = written.replace(/^([=!]=)=$/, '$1');
  const operator = holds ? loose : NEGATED[loose];
  const mirrored = MIRRORED[operator ?? ''];
  if (!operator || !mirrored) return [];
  const [first, second] = sidesOf(comparison);
  return both(oneWay(operator, left, second, factsIf), oneWay(mirrored, right, first, factsIf));
}

/** What `subject operator other` says about the subject. */
function oneWay(operator: string, subject: Value, other: Side, factsIf: FactsIf): Facts {
  if (!(subject instanceof Unknown) || !subject.isInput) return [];
  const { value: given } = other;
  if (isSearch(subject)) return position(operator, subject, given);
  if (operator === '<' || operator === '<=')
    return atMost(subject, other, operator === '<' && given === 1 ? 0 : undefined);
  if (operator !== '==' && operator !== '!=') return [];

  const equal = operator === '==';
  const { comparison, call } = subject;
  if (comparison?.operator === 'typeof') return typeof given === 'string' ? typeIs(comparison.left, given, equal) : [];
  if (typeof given === 'boolean' || isNullish(given)) {
    const isOnlyOtherValue = call !== undefined || subject.type === 'boolean';
    return equal || isOnlyOtherValue ? factsIf(subject, Boolean(given) === equal ? 'truthy' : 'falsy') : [];
  }
  return equal
    ? both(equalTo(subject, other), [...(isInput(given) ? signedWith(subject) : []), ...unchangedBy(given, subject)])
    : [];
}

const isSearch = ({ call }: Unknown): boolean => /^(?:indexOf|lastIndexOf|search)$/.test(call?.api.name ?? '');

function equalTo(subject: Unknown, other: Side): Facts {
  if (measured(subject)) return atMost(subject, other);
  const { call } = subject;
  const name = call?.api.name ?? '';
  const maker = other.value instanceof Unknown ? other.value.call : undefined;
  if (call && /^(?:slice|substr|substring)$/.test(name) && call.args[0] === 0)
    return startingWith(call.receiver, textsOf(other.value)[0] ?? HOLE);
  if (maker?.api.name === 'basename') return factsAbout(subject, { stops: ESCAPE });
  // `file === root`, beside a check that it is inside.
  if (call?.api.module === 'path' && /^(?:resolve|join|normalize)$/.test(name) && !maker?.args.includes(subject))
    return startingWith(subject, HOLE);
  if (call?.api.module === 'path' && name === 'relative' && other.value === '') return startingWith(call.args[1], HOLE);
  if (call && name === 'dirname') return startingWith(call.args[0], HOLE);
  const [only, another] = membersOf(other.value);
  if (!membersOf(other.value).every(isPrimitive)) return [];
  return factsAbout(subject, { ...HARMLESS, equals: another === undefined ? textOf(only) : undefined }, ['text']);
}

/** What a value is the size of, if it is one. */
export function measured({ parent, key, inflows: [only, another] }: Unknown): Unknown | undefined {
  if (parent) return key === 'length' || key === 'byteLength' ? parent : undefined;
  if (another || !only) return undefined;
  if (only.kind === 'same') return measured(only.from);
  return only.kind === 'effect' && only.effect === 'size' ? only.from : undefined;
}

/**
 * `options.maxCount`: a library's caller sets that, and not whoever wrote the data. A general run does not know whose
 * its input is, so there it takes a default to show an option.
 */
function isCallersOption(value: Value, hasDefault: boolean): boolean {
  const { root, fields } = value instanceof Unknown ? accessOf(value) : {};
  if (!root || !LIMIT_NAME.test(fields?.at(-1) ?? '')) return false;
  return root.inflows.length === 0 ? hasDefault : root.inflows.some((one) => one.kind === 'input' && !one.type);
}

/** The number that a side sets as a limit: NaN for a setting that cannot be read, undefined if it is no limit. */
export function ceilingOf({ value, node }: Side): number | undefined {
  const setting = settingOf(value);
  if (membersOf(value).some((one) => isInput(one) && !isCallersOption(one, setting !== undefined))) return undefined;
  const names = [node ? nameOf(node) : '', ...membersOf(value).map((one) => (one instanceof Unknown ? one.key : ''))];
  return setting ?? (names.some((name) => LIMIT_NAME.test(name)) ? NaN : undefined);
}

/** The ceiling on either side of a comparison. */
export const ceilingIn = (comparison: Comparison): number | undefined =>
  sidesOf(comparison)
    .map(ceilingOf)
    .find((ceiling) => ceiling !== undefined);

function atMost(subject: Unknown, other: Side, ceiling = ceilingOf(other)): Facts {
  const { site: boundAt, value, node } = other;
  const sized = measured(subject);
  const counted = subject.inflows.flatMap((inflow) =>
    inflow.kind === 'size' && inflow.measure === ITEMS ? inflow.from : [],
  );
  if (!sized && counted.length === 0) {
    if (ceiling !== undefined && !Number.isNaN(ceiling))
      return [
        ...factsAbout(subject, { maxValue: Math.max(ceiling, 1), maxCount: Math.max(ceiling, 1), boundAt }),
        ...sizeOfFile(subject, ceiling, boundAt),
      ];
    // Below a setting, or below the size of something: either way not a number of the client's choosing.
    const isSize = (value instanceof Unknown && measured(value)) || (node && nameOf(node) === 'length');
    return ceiling !== undefined || isSize ? factsAbout(subject, { stops: MAGNITUDE }) : [];
  }
  if (ceiling === undefined) return [];
  if (Number.isNaN(ceiling)) return [sized, ...counted].flatMap((one) => factsAbout(one, { doubt: MAX_DOUBT }));
  const most = Math.max(ceiling, 0);
  return [
    ...factsAbout(sized, { maxLength: most, maxCount: most, boundAt }),
    ...[subject, ...counted].flatMap((one) => factsAbout(one, { maxCount: most, boundAt })),
  ];
}

/** `file.size <= MAX` bounds the fields that hold an upload's contents, or lead to them. */
function sizeOfFile({ parent, key }: Unknown, maxLength: number, boundAt: Site | undefined): Fact[] {
  const limit = { ...NO_LIMIT, maxLength, boundAt };
  return parent && key === 'size'
    ? [
        factOn(
          parent,
          FILE_CONTENTS.map((field) => ({ fields: [field], limit })),
        ),
      ]
    : [];
}

function ifFound(search: Value, found: boolean): Facts {
  const call = search instanceof Unknown && isSearch(search) ? search.call : undefined;
  const check = call?.api.name === 'search' ? CHECKS.regexMatch : CHECKS.includes;
  return call ? check({ call, outcome: found ? 'truthy' : 'falsy' }) : [];
}

function position(operator: string, search: Unknown, other: Value): Facts {
  const test = `${operator} ${numberOf(other)}`;
  if (['== -1', '< 0', '<= -1'].includes(test)) return ifFound(search, false);
  if (['!= -1', '>= 0', '> -1'].includes(test)) return ifFound(search, true);
  return test === '== 0' ? startingWith(search.call?.receiver, textsOf(search.call?.args[0])[0] ?? HOLE) : [];
}

function typeIs(value: Value, type: string, equal: boolean): Facts {
  if (!equal) return type === 'string' ? factsAbout(value, { maxLength: 0, stops: ~(NUMERIC | ITEMS) }) : [];
  if (type === 'number') return factsAbout(value, { stops: ~NUMERIC, maxLength: 0, maxCount: 0 });
  return type === 'object' ? [] : factsAbout(value, type === 'string' ? { form: 'text' } : HARMLESS);
}
