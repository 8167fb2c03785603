/** What the harness reads in the scanned text: how far a finding's code extends, and the words along its path. */
import { ts } from '../analyzer/typescript.js';
import type { Finding, Place } from '../analyzer/result.js';
import type { Culprit, Words } from './plan.js';

const MOST_WORDS = 60;
const LONGEST_WORD = 60;
/** The work of these is done after the reported call has returned, by whatever uses its result. */
const DEFERRING_RULES = ['regex-injection', 'code-eval', 'parser-cost'];

export class Sources {
  readonly #parsed = new Map<string, ts.SourceFile>();

  constructor(private readonly textOf: (file: string) => string | undefined) {}

  culpritOf(finding: Finding): Culprit {
    const { rule, file } = finding;
    const nodes = this.#nodesAt(finding);
    // No input passes through the scanned code on its way to these.
    if (finding.trace.length === 0) return { kind: rule === 'redos' ? 'regex' : 'body-parser' };

    const source = this.#parse(file);
    const isWork = (node: ts.Node): boolean =>
      ts.isCallOrNewExpression(node) || ts.isIterationStatement(node, false) || ts.isStatement(node);
    // A search such as `indexOf` cannot be interrupted, so it is seen at the start of the next round.
    const isRound = (node: ts.Node): boolean => ts.isFunctionLike(node) || ts.isIterationStatement(node, false);
    const isWhole = DEFERRING_RULES.includes(rule) ? ts.isFunctionLike : rule === 'nested-loop' ? isRound : isWork;
    const whole = nodes.findLast(isWhole) ?? source;
    const step = nodes.findLast(isWork) ?? source;
    // A call stands at its called name, which tells `a.replace(x).replace(y)` apart; one by `[key]` at its start.
    const isNamed = ts.isCallExpression(whole) && ts.isPropertyAccessExpression(whole.expression);
    const region = placeBetween(source, (isNamed ? whole.expression.name : whole).getStart(), whole.end);
    return { kind: 'code', step: placeBetween(source, step.getStart(), step.end), region };
  }

  /** From the functions that the input passes through, nearest to it first; then the other strings of their files. */
  wordsOf(finding: Finding): Words {
    const found = [...finding.trace, finding].flatMap((place) => {
      const nodes = this.#nodesAt(place);
      const position = nodes.at(-1)?.getStart() ?? 0;
      const scope = nodes.filter(ts.isFunctionLike).slice(-2)[0] ?? nodes.findLast(ts.isStatement);
      return scope ? wordsIn(scope).map((word) => ({ word, distance: Math.abs(word.pos - position) })) : [];
    });
    const words = found.sort((a, b) => a.distance - b.distance).map(({ word }) => word);
    const files = new Set([...finding.trace, finding].map(({ file }) => file));
    const further = [...files].flatMap((file) => wordsIn(this.#parse(file)).reverse());
    const textsOf = (kept: Word[]): string[] =>
      [...new Set(kept.map(({ text }) => text))].filter(({ length }) => length <= LONGEST_WORD).slice(0, MOST_WORDS);
    return {
      strings: textsOf([...words, ...further].filter(ts.isStringLiteralLike)),
      properties: textsOf(words.filter(ts.isIdentifier)),
    };
  }

  #parse(file: string): ts.SourceFile {
    const source =
      this.#parsed.get(file) ?? ts.createSourceFile(file, this.textOf(file) ?? '', ts.ScriptTarget.Latest, true);
    this.#parsed.set(file, source);
    return source;
  }

  /** The nodes that hold a place, outermost first. */
  #nodesAt({ file, line, column }: Place): ts.Node[] {
    const source = this.#parse(file);
    const position = (source.getLineStarts()[line - 1] ?? 0) + column - 1;
    const nodes = [];
    const childOf = (parent: ts.Node): ts.Node | undefined =>
      parent.forEachChild((child) => (position < child.end && child.getStart() <= position ? child : undefined));
    for (let node = childOf(source); node; node = childOf(node)) nodes.push(node);
    return nodes;
  }
}

function placeBetween(source: ts.SourceFile, from: number, to: number): Place {
  const [start, end] = [source.getLineAndCharacterOfPosition(from), source.getLineAndCharacterOfPosition(to)];
  const [line, column, endLine, endColumn] = [start.line + 1, start.character + 1, end.line + 1, end.character + 1];
  return { file: source.fileName, line, column, endLine, endColumn };
}

type Word = ts.StringLiteralLike | ts.Identifier;

/** String literals, and the names of the fields that are read but not called. */
function wordsIn(scope: ts.Node): Word[] {
  const words: Word[] = [];
  for (const queue = [scope]; queue.length > 0;) {
    const node = queue.pop() as ts.Node;
    const isCalled = node !== scope && ts.isCallExpression(node.parent) && node.parent.expression === node;
    const field = ts.isBindingElement(node)
      ? (node.propertyName ?? node.name)
      : ts.isPropertyAccessExpression(node) && !isCalled && node.name;
    if (ts.isStringLiteralLike(node) && isData(node)) words.push(node);
    if (field && ts.isIdentifier(field) && !['length', 'prototype', 'exports'].includes(field.text)) words.push(field);
    node.forEachChild((child) => void queue.push(child));
  }
  return words;
}

/** Not a directive, a module's name, or the name of a type that `typeof` gives. */
function isData({ parent }: ts.StringLiteralLike): boolean {
  if (ts.isBinaryExpression(parent)) return ![parent.left, parent.right].some(ts.isTypeOfExpression);
  if (ts.isCallExpression(parent)) return parent.expression.getText() !== 'require';
  return !ts.isExpressionStatement(parent) && !ts.isImportDeclaration(parent);
}
