/** Refuses long input: just before the slow call, or where it enters. */
import { ts } from '../analyzer/typescript.js';
import type { Finding } from '../analyzer/result.js';
import { MEDIUM_MS } from '../analyzer/severity.js';
import { number } from '../reports/wording.js';
import { refusalAt } from './refusal.js';
import { bare, calledName, functionAround, nodesIn, receiverOf, replace } from './source.js';
import type { Call, Draft, Edit, Source } from './source.js';
import { anchorOf, before, conditionsOn, isWrite, linesAfter, linesBefore, runsOnce } from './statements.js';

const LIMITS = [1e7, 5e6, 2e6, 1e6, 5e5, 2e5, 1e5, 5e4, 2e4, 1e4, 5000, 2000, 1000, 500, 200, 100];
/** What the rules' advice names: no regex needs more text than this, and a nested loop takes this many items. */
const LONGEST = { redos: 10_000, 'nested-loop': 2000 } as Record<string, number | undefined>;

const SEARCHES_AN_ARRAY = /^(?:indexOf|lastIndexOf|includes|find\w*|filter|some|every)$/;
const KEEPS_LENGTH = /^(?:trim\w*|to\w*Case|normalize|toString|String|decodeURI\w*|replace\w*)$/;

type Unit = 'characters' | 'bytes' | 'items';

interface Subject {
  node?: ts.Expression;
  unit: Unit;
  /** The call is its own method, so it has a length. */
  isReceiver?: boolean;
}

interface Guard {
  source: Source;
  /** Where the new lines run. */
  at: ts.Node;
  name: string;
  measure: string;
  edits(lines: string[]): Edit[];
}

/** One list of drafts for each place that is worth offering. */
export function lengthGuards(sourceOf: (file: string) => Source, finding: Finding, framework?: string): Draft[][] {
  const source = sourceOf(finding.file);
  const subject = subjectOf(finding.rule, source.callAt(finding));
  const limit = limitFor(finding);
  if (!subject || !limit) return [];
  const [entry] = finding.trace;
  const here = guardBefore(subject, source);
  const there = entry && guardAtEntry(sourceOf(entry.file), finding, subject.unit);

  const draft = ({ source, at, name, measure, edits }: Guard, most: number): Draft => {
    const refusal = refusalAt(at, source, framework);
    const where = source.file === finding.file ? '' : `, in ${source.file}`;
    return {
      title: `Add a length guard: ${refusal.verb} if ${name} has over ${number(most)} ${subject.unit}${where}`,
      file: source.file,
      // On Express 4, an exception in an async handler ends the process.
      needsCare: refusal.verb === 'throw',
      edits: edits(refusal.lines(`${measure} > ${most}`)),
    };
  };
  // The second limit is for a project with stricter thresholds.
  const drafts = (...guards: (Guard | undefined)[]): Draft[] =>
    [limit, limit / 10].flatMap((most) => guards.flatMap((guard) => (guard ? draft(guard, most) : [])));
  const isOnePlace = here && there && functionAround(here.at) === functionAround(there.at);
  if (isOnePlace) return [drafts(here, there)];
  // Where the call is made only for some requests, a guard at the top of its function would refuse the others too.
  const { node } = subject;
  if (node && there && functionAround(node) === functionAround(there.at) && dependsOnOthers(node)) return [];
  return [drafts(here), drafts(there)];
}

/** The largest round size with a short stall, by following the cost curve down. Faster growth gets a wider margin. */
function limitFor({ rule, cost: { curve = [], growth } }: Finding): number | undefined {
  const [first, last] = [curve.find(({ ms }) => ms > 0), curve.at(-1)];
  if (!first || !last || growth === 'exponential') return undefined;
  if (rule === 'nested-loop') return LONGEST[rule];
  const degree = Math.log(last.ms / first.ms) / Math.log(last.bytes / first.bytes);
  const longest = first.bytes * ((growth === 'linear' ? MEDIUM_MS : MEDIUM_MS / 10) / first.ms) ** (1 / degree);
  return LIMITS.find((limit) => limit < longest && limit <= (LONGEST[rule] ?? Infinity));
}

/** The operand whose length sets the cost. */
function subjectOf(rule: string, call: Call | undefined): Subject | undefined {
  const [name, receiver, first] = call ? [calledName(call), receiverOf(call), call.arguments?.[0]] : [''];
  const isLodash = receiver ? /^(?:_|lodash)$/.test(receiver.getText()) : true;
  switch (rule) {
    case 'redos':
      return /^(?:test|exec)$/.test(name) || isLodash
        ? { node: first, unit: 'characters' }
        : { node: receiver, unit: 'characters', isReceiver: true };
    case 'json-input':
      return name === 'parse' ? { node: first, unit: 'characters' } : undefined;
    case 'parser-cost':
      return { node: first, unit: 'characters' };
    case 'zlib-cost':
    case 'crypto-cost':
      return /Sync$|^update$/.test(name) ? { node: first, unit: 'bytes' } : undefined;
    case 'nested-loop':
      // A loop may be over a Set, which has no length.
      return {
        node: isLodash ? first : SEARCHES_AN_ARRAY.test(name) ? receiver : undefined,
        unit: 'items',
        isReceiver: true,
      };
    default:
      return undefined;
  }
}

/** Right for any value that the call takes: `String` also counts an array of strings, as a query can hold. */
function measureOf(name: string, { unit, isReceiver }: Subject): string {
  if (isReceiver) return `${name}.length`;
  if (unit === 'characters') return `String(${name}).length`;
  return `${name} && ${unit === 'bytes' ? `Buffer.byteLength(${name})` : `${name}.length`}`;
}

/** `req.body.name`: reading it once more does nothing. */
function rootOf(written: ts.Expression): ts.Node | undefined {
  const node = bare(written);
  if (ts.isIdentifier(node) || node.kind === ts.SyntaxKind.ThisKeyword) return node;
  if (ts.isPropertyAccessExpression(node)) return rootOf(node.expression);
  const isPlainKey = ts.isElementAccessExpression(node) && ts.isLiteralExpression(node.argumentExpression);
  return isPlainKey ? rootOf(node.expression) : undefined;
}

/** `text`, of `String(text || '').trim()`. */
function peeled(written: ts.Expression): ts.Expression {
  const node = bare(written);
  if (ts.isBinaryExpression(node) && ts.isStringLiteralLike(node.right)) return peeled(node.left);
  const inner =
    ts.isCallExpression(node) && KEEPS_LENGTH.test(calledName(node)) && (receiverOf(node) ?? node.arguments[0]);
  return inner ? peeled(inner) : written;
}

/** Whether its statement tests more than the value itself before reading it: `kind === 'title' && …`, not `text && …`. */
function dependsOnOthers(node: ts.Expression): boolean {
  const path = `${bare(peeled(node)).getText().replaceAll('?.', '.')}.`;
  const isForeign = (part: ts.Node): boolean =>
    ts.isIdentifier(part) || ts.isPropertyAccessExpression(part)
      ? !`${path}length.`.startsWith(`${part.getText().replaceAll('?.', '.')}.`) && part.getText() !== 'undefined'
      : part.forEachChild(isForeign) === true;
  return conditionsOn(node, anchorOf(node) ?? node).some(isForeign);
}

/** For a value that is read only under some condition, and so may not be there. */
function cautiously(written: ts.Expression): string {
  const node = bare(written);
  if (ts.isPropertyAccessExpression(node)) return `${cautiously(node.expression)}?.${node.name.text}`;
  if (!ts.isElementAccessExpression(node)) return node.getText();
  return `${cautiously(node.expression)}?.[${node.argumentExpression.getText()}]`;
}

function guardBefore(subject: Subject, source: Source): Guard | undefined {
  const anchor = subject.node && anchorOf(subject.node);
  if (!subject.node || !anchor || ts.isSpreadElement(subject.node)) return undefined;
  const node = subject.unit === 'characters' ? peeled(subject.node) : subject.node;
  const root = rootOf(node);
  if (!root) return guardOnNewVariable(subject.node, subject, anchor, source);

  const sets = (other: ts.Node): boolean => {
    const target = isWrite(other) ? other.left : ts.isVariableDeclaration(other) ? other.name : undefined;
    return target !== undefined && [...nodesIn(target)].some((part) => part.getText() === root.getText());
  };
  if (before(node, anchor).some(sets) || dependsOnOthers(node)) return undefined;
  const isSure = runsOnce(node, anchor);
  const isReceiver = subject.isReceiver && isSure && node === subject.node && !ts.isOptionalChain(node.parent);
  const measure = measureOf(isSure ? node.getText() : cautiously(node), { ...subject, isReceiver });
  const edits = (lines: string[]): Edit[] => linesBefore(source, anchor, lines);
  return { source, at: anchor, name: bare(node).getText(), measure, edits };
}

/** A computed value gets a name first, if nothing with an effect is computed before it. */
function guardOnNewVariable(node: ts.Expression, subject: Subject, anchor: ts.Node, source: Source): Guard | undefined {
  const hasEffect = (other: ts.Node): boolean =>
    ts.isCallOrNewExpression(other) || ts.isAwaitExpression(other) || ts.isVariableDeclaration(other) || isWrite(other);
  if (!runsOnce(node, anchor) || before(node, anchor).some(hasEffect)) return undefined;
  const name = source.freeName('input');
  const value = ts.isParenthesizedExpression(node) ? node.expression : node;
  const declaration = `const ${name} = ${value.getText()}${source.semicolon}`;
  const isReceiver = subject.isReceiver && !ts.isOptionalChain(node.parent);
  const edits = (lines: string[]): Edit[] =>
    linesBefore(source, anchor, [declaration, ...lines], [replace(node, name)]);
  return { source, at: anchor, name: 'the input', measure: measureOf(name, { ...subject, isReceiver }), edits };
}

/** Only where the very field that does the harm is read: the length of an object around it says nothing. */
function guardAtEntry(source: Source, { trace: [entry], inputs: [input] }: Finding, unit: Unit): Guard | undefined {
  if (!entry || !input || input.part === 'stored') return undefined;
  const found = source.nodeAt(source.spanOf(entry));
  const node = ts.isIdentifier(found) && (found.parent as ts.NamedDeclaration).name === found ? found.parent : found;
  const isField = (key: ts.Node): boolean => key.getText() === (input.path.at(-1) ?? input.part);
  if (ts.isPropertyAccessExpression(node))
    return isField(node.name) && rootOf(node) ? guardBefore({ node, unit }, source) : undefined;

  const binding = ts.isBindingElement(node.parent ?? node) && !ts.isBindingElement(node) ? node.parent : node;
  if (!ts.isBindingElement(binding) || !ts.isIdentifier(binding.name)) return undefined;
  const statement = anchorOf(binding);
  if (!statement || !ts.isVariableStatement(statement) || !isField(binding.propertyName ?? binding.name))
    return undefined;
  const name = binding.name.text;
  const edits = (lines: string[]): Edit[] => linesAfter(source, statement, lines);
  return { source, at: statement, name, measure: measureOf(name, { unit }), edits };
}
