/** Makes a loop end: by a step that advances, a look at the end of the text, a real list, or a ceiling. */
import type { Finding, Sample } from '../analyzer/result.js';
import { ts } from '../analyzer/typescript.js';
import { number } from '../reports/wording.js';
import { refusalAt } from './refusal.js';
import { bare, calledName, insert, nodesIn, receiverOf, replace } from './source.js';
import type { Draft, Edit, Source } from './source.js';
import { anchorOf, linesBefore } from './statements.js';

type Loop = ts.ForStatement | ts.WhileStatement | ts.DoStatement;

const { SyntaxKind } = ts;
const MOST_ROUNDS = 100_000;

const isLoop = (node: ts.Node): node is Loop =>
  ts.isForStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node);
const testOf = (loop: Loop): ts.Expression | undefined => (ts.isForStatement(loop) ? loop.condition : loop.expression);
const inTest = (loop: Loop): ts.Node[] => [...(testOf(loop) ? nodesIn(testOf(loop) as ts.Node) : [])];

/** Puts lines at the start of each round. */
function linesFirst(source: Source, { statement }: Loop, lines: string[]): Edit[] {
  const [first] = ts.isBlock(statement) ? statement.statements : [statement];
  return first ? linesBefore(source, first, lines) : [insert(statement.getStart() + 1, ` ${lines.join(' ')} `)];
}

/** `at += step` */
function advancing(loop: Loop): Omit<Draft, 'file'>[] {
  const tested = new Set(inTest(loop).map((node) => node.getText()));
  return [...nodesIn(loop)]
    .filter(ts.isBinaryExpression)
    .filter(
      ({ operatorToken: { kind } }) => kind === SyntaxKind.PlusEqualsToken || kind === SyntaxKind.MinusEqualsToken,
    )
    .filter(({ left, right }) => tested.has(left.getText()) && !ts.isLiteralExpression(right))
    .map(({ left, right }) => ({
      title: `Move ${left.getText()} by at least 1 in each round`,
      // A step of less than 1 may be meant, as in a chart's axis.
      needsCare: true,
      edits: [replace(right, `Math.max(1, ${bare(right).getText()})`)],
    }));
}

/** `while ((match = pattern.exec(text)))` */
function pastEmptyMatches(source: Source, loop: Loop): Omit<Draft, 'file'>[] {
  return inTest(loop)
    .filter(ts.isBinaryExpression)
    .flatMap(({ left, operatorToken, right }) => {
      const isExec =
        operatorToken.kind === SyntaxKind.EqualsToken && ts.isCallExpression(right) && calledName(right) === 'exec';
      const pattern = isExec ? receiverOf(right)?.getText() : undefined;
      const line = `if (${left.getText()}[0] === ${source.quoted('')}) ${pattern}.lastIndex++${source.semicolon}`;
      return pattern ? { title: 'Move past an empty match', edits: linesFirst(source, loop, [line]) } : [];
    });
}

/** `while (text[at] !== '"')` */
function toTheEnd(loop: Loop): Omit<Draft, 'file'>[] {
  const test = testOf(loop);
  const reads = inTest(loop).flatMap((node) => {
    if (ts.isElementAccessExpression(node)) return [[node.expression, node.argumentExpression]];
    return ts.isCallExpression(node) && /^char(?:Code)?At$/.test(calledName(node))
      ? [[receiverOf(node), node.arguments[0]]]
      : [];
  });
  return reads.flatMap(([text, index]) => {
    const at = index && ts.isPostfixUnaryExpression(index) ? index.operand : index;
    if (!test || !text || !at || !(ts.isIdentifier(at) || ts.isPropertyAccessExpression(at))) return [];
    const isLoose =
      ts.isConditionalExpression(test) ||
      (ts.isBinaryExpression(test) && /^(?:\|\||\?\?|=|,)$/.test(test.operatorToken.getText()));
    const rest = isLoose ? `(${test.getText()})` : test.getText();
    return {
      title: `Stop at the end of ${text.getText()}`,
      edits: [replace(test, `${at.getText()} < ${text.getText()}.length && ${rest}`)],
    };
  });
}

const claimsALength = (sample: Sample): boolean =>
  sample.kind === 'record' && ('length' in sample.fields || Object.values(sample.fields).some(claimsALength));

/** `i < list.length`, where `list` need not be one. */
function realLists(source: Source, loop: Loop, { witness }: Finding, framework?: string): Omit<Draft, 'file'>[] {
  const anchor = anchorOf(loop);
  if (!anchor || !Object.values(witness?.parts ?? {}).some(claimsALength)) return [];
  const refusal = refusalAt(anchor, source, framework, 'The input is not a list');
  return inTest(loop)
    .filter(ts.isPropertyAccessExpression)
    .filter(({ name }) => name.text === 'length')
    .map(({ expression }) => ({
      title: `Add a guard: ${refusal.verb} if ${expression.getText()} is not an array`,
      needsCare: refusal.verb === 'throw',
      edits: linesBefore(source, anchor, refusal.lines(`!Array.isArray(${expression.getText()})`)),
    }));
}

/** This ends any loop, and one that is meant to be long too. */
function ceiling(source: Source, loop: Loop, framework?: string): Omit<Draft, 'file'>[] {
  const anchor = anchorOf(loop);
  if (!anchor || !('statements' in anchor.parent)) return [];
  const [name, refusal] = [
    source.freeName('rounds'),
    refusalAt(anchor, source, framework, 'The input takes too many rounds'),
  ];
  const edits = [
    ...linesBefore(source, anchor, [`let ${name} = 0${source.semicolon}`]),
    ...linesFirst(source, loop, refusal.lines(`++${name} > ${MOST_ROUNDS}`)),
  ];
  return [{ title: `Count the rounds: ${refusal.verb} after ${number(MOST_ROUNDS)}`, needsCare: true, edits }];
}

/** The ways to mend the loop of a finding, the most fitting first. */
export function endedLoops(source: Source, finding: Finding, framework?: string): Draft[] {
  const loop = source.nodeAt(source.spanOf(finding));
  if (!isLoop(loop) || (finding.rule !== 'endless-loop' && finding.rule !== 'unbounded-work')) return [];
  const fitting =
    finding.rule === 'endless-loop'
      ? [...pastEmptyMatches(source, loop), ...advancing(loop), ...toTheEnd(loop)]
      : realLists(source, loop, finding, framework);
  return [...fitting.slice(0, 2), ...ceiling(source, loop, framework)].map((draft) => ({
    ...draft,
    file: source.file,
  }));
}
