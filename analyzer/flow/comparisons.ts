/** What a comparison proves. */
import { textOf, UNKNOWN, UNKNOWN_TEXT } from '../fold/constant.js';
import type { Folder } from '../fold/folder.js';
import { NO_LOOP } from '../ir.js';
import { literalOf } from '../link/endpoints.js';
import type { Node } from '../link/graph.js';
import { isOwnCollection, startingWith } from './checks.js';
import type { Outcome } from './checks.js';
import { MAX_DOUBT } from './flow.js';
import { accessOf, both, factsAbout, HARMLESS, NO_LIMIT } from './limits.js';
import type { Fact, Facts } from './limits.js';
import { nameOf } from './names.js';
import { signedWith } from './signatures.js';
import { ESCAPE, ITEMS, MAGNITUDE, NUMERIC } from './traits.js';
import { unchangedBy } from './unchanged.js';

export interface Reasoner {
  folder: Folder;
  factsIf(node: Node, outcome: Outcome): Facts;
  /** For `text.indexOf(part)` and its like, which are checks only once compared. */
  factsIfFound(search: Node, found: boolean): Facts;
}

const NEGATED: Record<string, string> = { '<': '>=', '<=': '>', '>': '<=', '>=': '<', '==': '!=', '!=': '==' };
const MIRRORED: Record<string, string> = { '<': '>', '<=': '>=', '>': '<', '>=': '<=', '==': '==', '!=': '!=' };
const FILE_CONTENTS = ['buffer', 'data', 'path', 'filepath', 'tempFilePath'];
const LIMIT_NAME = /max|limit/i;

export const isOrdering = (operator: string): boolean => /^[<>]=?$/.test(operator);

export function compare(written: string, left: Node, right: Node, holds: boolean, reasoner: Reasoner): Facts {
  if (written === 'in') return holds && isOwnCollection(right) ? factsAbout(left, HARMLESS) : [];
  const loose = written.replace(/^([=!]=)=$/, '$1');
  const operator = holds ? loose : NEGATED[loose];
  const mirrored = MIRRORED[operator ?? ''];
  if (!operator || !mirrored) return [];
  const [forward, backward] = [oneWay(operator, left, right, reasoner), oneWay(mirrored, right, left, reasoner)];
  return forward && backward && [...forward, ...backward];
}

/** What `subject operator other` says about the subject. */
function oneWay(operator: string, subject: Node, other: Node, reasoner: Reasoner): Facts {
  const made = subject.instruction;
  const given = other.instruction;
  if (made?.op === 'const') return [];
  if (/^(?:indexOf|lastIndexOf|search)$/.test(subject.call?.name ?? ''))
    return position(operator, subject, other, reasoner);
  // `errors.length === 0` says as much as `!errors.length`.
  const isEmpty = given?.op === 'const' && ['== 0', '<= 0', '< 1'].includes(`${operator} ${given.value}`);
  if (isEmpty && measured(subject))
    return both(atMost(subject, other, reasoner.folder), reasoner.factsIf(subject, 'falsy'));
  if (operator === '<' || operator === '<=') return atMost(subject, other, reasoner.folder);
  if (operator !== '==' && operator !== '!=') return [];

  const equal = operator === '==';
  if (made?.op === 'unary' && made.operator === 'typeof' && given?.op === 'const')
    return typeIs(subject.frame.node(made.operand), String(given.value), equal);
  if (
    given?.op === 'const' &&
    (typeof given.value === 'boolean' || given.value === null || given.value === undefined)
  ) {
    const isOnlyOtherValue = subject.call !== undefined || made?.op === 'await' || made?.op === 'load';
    if (equal || isOnlyOtherValue)
      return reasoner.factsIf(subject, Boolean(given.value) === equal ? 'truthy' : 'falsy');
  }
  const { folder } = reasoner;
  if (equal)
    return both(equalTo(subject, other, folder), [...signedWith(subject), ...unchangedBy(other, subject, folder)]);
  // Of what a value is not, only a method is worth a fact.
  const differsFrom = nameOf(subject) === 'method' ? literalOf(other) : undefined;
  return differsFrom === undefined ? [] : factsAbout(subject, { differsFrom });
}

function equalTo(subject: Node, other: Node, folder: Folder): Facts {
  if (measured(subject)) return atMost(subject, other, folder);
  const { call } = subject;
  if (call && /^(?:slice|substr|substring)$/.test(call.name) && folder.number(call.args[0]) === 0)
    return startingWith(call.receiver, folder.texts(other)[0] ?? UNKNOWN_TEXT);
  if (other.call?.name === 'basename') return factsAbout(subject, { stops: ESCAPE });
  // `file === root`, beside a check that it is inside.
  if (
    call &&
    !other.call?.args.includes(subject) &&
    call.apis.some(({ module }) => module === 'path') &&
    /^(?:resolve|join|normalize)$/.test(call.name)
  )
    return startingWith(subject, UNKNOWN_TEXT);
  if (call?.name === 'dirname') return startingWith(call.args[0], UNKNOWN_TEXT);
  const isNamedConstant =
    /^(?:const|outer|import)$/.test(accessOf(other).root.instruction?.op ?? '') || other.frame.functionId === 0;
  const texts = isNamedConstant ? folder.constants(other).map(textOf) : [UNKNOWN_TEXT];
  if (texts.some((text) => text.includes(UNKNOWN_TEXT))) return [];
  return factsAbout(subject, { ...HARMLESS, equals: texts.length === 1 ? texts[0] : undefined }, ['text']);
}

/** What `node` is the size of, if it is one. */
export function measured({ instruction: made, frame, call }: Node): Node | undefined {
  if (made?.op === 'load' && (made.key === 'length' || made.key === 'byteLength')) return frame.node(made.object);
  return call?.name === 'byteLength' ? call.args[0] : undefined;
}

/** The number that `node` sets as a limit: NaN for a setting that cannot be read, undefined if it is no limit. */
export function ceilingOf(node: Node, folder: Folder): number | undefined {
  const made = node.instruction;
  if (measured(node) || (made?.op === 'phi' && made.loop !== NO_LOOP)) return undefined;
  const number = folder.number(node);
  // A counter is 0 at first and unknown after, where a setting is unknown or its default.
  if (number !== undefined && (number > 1 || !folder.constants(node).includes(UNKNOWN))) return number;
  return LIMIT_NAME.test(nameOf(node)) ? NaN : undefined;
}

function atMost(subject: Node, other: Node, folder: Folder): Facts {
  const ceiling = ceilingOf(other, folder);
  const sized = measured(subject);
  if (!sized) {
    if (ceiling !== undefined && !Number.isNaN(ceiling))
      return [
        ...factsAbout(subject, { maxValue: Math.max(ceiling, 1), boundAt: subject }),
        ...sizeOfFile(subject, ceiling),
      ];
    // Below a setting, or below the size of something: either way not a number of the client's choosing.
    return ceiling !== undefined || measured(other) ? factsAbout(subject, { stops: MAGNITUDE }) : [];
  }
  if (ceiling === undefined) return [];
  if (Number.isNaN(ceiling)) return factsAbout(sized, { doubt: MAX_DOUBT });
  const most = Math.max(ceiling, 0);
  const collection = sized.call && /^(?:keys|values|entries)$/.test(sized.call.name) ? sized.call.args[0] : undefined;
  return [
    ...factsAbout(sized, { maxLength: most, maxCount: most, boundAt: subject }),
    ...factsAbout(collection, { maxCount: most, boundAt: subject }),
  ];
}

/** `file.size <= MAX` bounds the fields that hold an upload's contents, or lead to them. */
function sizeOfFile(size: Node, maxLength: number): Fact[] {
  const { root, fields } = accessOf(size);
  const limit = { ...NO_LIMIT, maxLength, boundAt: size };
  return fields.at(-1) === 'size' ? FILE_CONTENTS.map((key) => ({ root, fields: fields.with(-1, key), limit })) : [];
}

function position(operator: string, search: Node, other: Node, reasoner: Reasoner): Facts {
  const { folder } = reasoner;
  const test = `${operator} ${folder.number(other)}`;
  if (['== -1', '< 0', '<= -1'].includes(test)) return reasoner.factsIfFound(search, false);
  if (['!= -1', '>= 0', '> -1'].includes(test)) return reasoner.factsIfFound(search, true);
  const prefix = folder.texts(search.call?.args[0])[0] ?? UNKNOWN_TEXT;
  return test === '== 0' ? startingWith(search.call?.receiver, prefix) : [];
}

function typeIs(value: Node, type: string, equal: boolean): Facts {
  if (!equal) return type === 'string' ? factsAbout(value, { maxLength: 0, stops: ~(NUMERIC | ITEMS) }) : [];
  if (type === 'number') return factsAbout(value, { stops: ~NUMERIC, maxLength: 0, maxCount: 0 });
  return type === 'object' ? [] : factsAbout(value, type === 'string' ? { form: 'text' } : HARMLESS);
}
