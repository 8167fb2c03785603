import { ts } from '../analyzer/typescript.js';
import type { Place } from '../analyzer/result.js';

/** Replaces the text between two offsets. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A change to one file, whose edits do not overlap. */
export interface Draft {
  title: string;
  file: string;
  edits: Edit[];
  /** It can do harm unless the author checks something, so an editor must never pick it unasked. */
  needsCare?: boolean;
}

export type Call = ts.CallExpression | ts.NewExpression;

export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });

export const replace = (node: ts.Node, text: string): Edit => ({ start: node.getStart(), end: node.end, text });

export const applied = (text: string, edits: Edit[], from = 0): string =>
  edits
    .toSorted((a, b) => a.start - b.start || a.end - b.end)
    .reduceRight((so, edit) => so.slice(0, edit.start - from) + edit.text + so.slice(edit.end - from), text);

/** A file that is to be mended, and the style that it is written in. */
export class Source {
  readonly tree: ts.SourceFile;
  readonly isTypeScript: boolean;
  readonly newline: string;

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    const extension = /\.[cm]?(tsx?)$/.exec(file)?.[1];
    this.tree = ts.createSourceFile(`source.${extension ?? 'js'}`, text, ts.ScriptTarget.Latest, true);
    this.isTypeScript = extension !== undefined;
    this.newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  }

  get syntaxErrors(): number {
    return (this.tree as ts.SourceFile & { parseDiagnostics: unknown[] }).parseDiagnostics.length;
  }

  get semicolon(): string {
    return /;\s*$/m.test(this.text) ? ';' : '';
  }

  /** One level of indentation. */
  get step(): string {
    return /[{(]\r?\n(\t| +)\S/.exec(this.text)?.[1] ?? '  ';
  }

  quoted(text: string): string {
    return /(?:from |require\()"/.test(this.text) ? `"${text}"` : `'${text}'`;
  }

  spanOf({ line, column, endLine, endColumn }: Place): [start: number, end: number] {
    const starts = this.tree.getLineStarts();
    return [(starts[line - 1] ?? 0) + column - 1, (starts[endLine - 1] ?? 0) + endColumn - 1];
  }

  /** The smallest node around a span. */
  nodeAt([start, end]: [number, number]): ts.Node {
    const childOf = (node: ts.Node): ts.Node | undefined =>
      node.forEachChild((child) => (child.getStart() <= start && end <= child.end ? child : undefined));
    let node: ts.Node = this.tree;
    for (let child; (child = childOf(node));) node = child;
    return node;
  }

  /** A finding sits at the called name. */
  callAt(place: Place): Call | undefined {
    const named = this.nodeAt(this.spanOf(place));
    const callee = ts.isMemberName(named) && ts.isPropertyAccessExpression(named.parent) ? named.parent : named;
    if (ts.isCallOrNewExpression(callee.parent ?? callee) && (callee.parent as Call).expression === callee)
      return callee.parent as Call;
    return ts.isCallOrNewExpression(named) ? named : undefined;
  }

  lineStartAt(offset: number): number {
    return offset - this.tree.getLineAndCharacterOfPosition(offset).character;
  }

  indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStartAt(offset), offset))?.[0] ?? '';
  }

  /** `wanted`, or that with a number, if the file has any use of the name. */
  freeName(wanted: string): string {
    const taken = new Set([...nodesIn(this.tree)].filter(isVariableName).map(({ text }) => text));
    let name = wanted;
    for (let suffix = 2; taken.has(name); suffix++) name = `${wanted}${suffix}`;
    return name;
  }
}

const isVariableName = (node: ts.Node): node is ts.Identifier =>
  ts.isIdentifier(node) && !(ts.isPropertyAccessExpression(node.parent) && node.parent.name === node);

/** The node and all under it, in the order that they are written. */
export function* nodesIn(root: ts.Node): Generator<ts.Node> {
  for (let stack = [root], node; (node = stack.pop());) {
    yield node;
    const children: ts.Node[] = [];
    node.forEachChild((child) => void children.push(child));
    for (const child of children.reverse()) stack.push(child);
  }
}

/** Without parentheses and type assertions. */
export function bare(node: ts.Expression): ts.Expression {
  const isWrapper =
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isSatisfiesExpression(node);
  return isWrapper ? bare(node.expression) : node;
}

export const functionAround = (node: ts.Node): ts.FunctionLikeDeclaration | undefined =>
  ts.findAncestor(node.parent, ts.isFunctionLike) as ts.FunctionLikeDeclaration | undefined;

export function calledName({ expression }: Call): string {
  const callee = bare(expression);
  return ts.isPropertyAccessExpression(callee) ? callee.name.text : ts.isIdentifier(callee) ? callee.text : '';
}

export function receiverOf({ expression }: Call): ts.Expression | undefined {
  const callee = bare(expression);
  return ts.isPropertyAccessExpression(callee) ? callee.expression : undefined;
}
