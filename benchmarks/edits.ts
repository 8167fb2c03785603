/** The edits that the benchmarks make to real code: small changes inside functions, of the kinds that people type. */
import { readFileSync } from 'node:fs';
import { ts } from '../analyzer/typescript.js';

export interface Edit {
  file: string;
  text: string;
  kind?: string;
}

type Splice = [start: number, end: number, text: string];

/** What can be edited in one function. */
interface Site {
  body: ts.Block;
  /** The nodes of the body, without those of the functions inside it. */
  nodes: ts.Node[];
  /** Its first plain parameter. */
  given: string | undefined;
}

const over = (node: ts.Node | undefined, change: (old: string) => string): Splice[] =>
  node ? [[node.getStart(), node.end, change(node.getText())]] : [];

const middle = <T>(items: readonly T[]): T | undefined => items[items.length >> 1];

const added = ({ body }: Site, statement: string): Splice[] =>
  over(middle(body.statements), (old) => `${statement}\n${old}`);

function renamed({ body, nodes }: Site): Splice[] {
  const name = nodes.find(ts.isVariableDeclaration)?.name.getText();
  const uses = descendants(body, () => true).filter((node) => ts.isIdentifier(node) && node.text === name);
  return uses.flatMap((use) => {
    const { parent } = use;
    if (ts.isShorthandPropertyAssignment(parent)) return over(use, (old) => `${old}: ${old}2`);
    const isField = !ts.isVariableDeclaration(parent) && 'name' in parent && parent.name === use;
    return isField ? [] : over(use, (old) => `${old}2`);
  });
}

/** Each gives no splice where the function has nothing of the kind to edit. */
const KINDS = Object.entries<(site: Site) => Splice[]>({
  'add a log line': (site) => (site.given ? added(site, `console.log('got', ${site.given});`) : []),
  'change a condition': ({ nodes }) =>
    over(middle(nodes.filter(ts.isIfStatement))?.expression, (old) => `(${old}) && !process.env.DRY_RUN`),
  'change a string': ({ nodes }) =>
    over(middle(nodes.filter(ts.isStringLiteral)), (old) => `${old.slice(0, -1)}s${old.slice(-1)}`),
  'add a check': (site) =>
    site.given ? added(site, `if (${site.given}?.length > 1000) throw new Error('too long');`) : [],
  'delete a statement': ({ body }) => over(middle(body.statements.filter(ts.isExpressionStatement)), () => ''),
  'add a comment': (site) => added(site, '// This needs a second look.'),
  'add an argument': ({ nodes }) =>
    over(middle(nodes.filter(ts.isCallExpression))?.arguments.at(-1), (old) => `${old}, { strict: true }`),
  'rename a variable': renamed,
  'add a costly call': (site) =>
    site.given ? added(site, `console.log(String(${site.given}).replace(/\\s+$/, ''));`) : [],
  'change what is returned': ({ nodes }) =>
    over(nodes.findLast(ts.isReturnStatement)?.expression, (old) => `(${old}) ?? null`),
});

export const EDIT_KINDS = KINDS.length;

function descendants(root: ts.Node, isEntered: (node: ts.Node) => boolean): ts.Node[] {
  const found: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    found.push(node);
    if (isEntered(node)) ts.forEachChild(node, visit);
  };
  ts.forEachChild(root, visit);
  return found;
}

function sitesIn(file: string, text: string): Site[] {
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  return descendants(source, () => true).flatMap((node) => {
    if (!ts.isFunctionLike(node) || !('body' in node) || !node.body || !ts.isBlock(node.body)) return [];
    const nodes = descendants(node.body, (inner) => !ts.isFunctionLike(inner));
    const given = node.parameters.map(({ name }) => name).find(ts.isIdentifier)?.text;
    return { body: node.body, nodes, given };
  });
}

/**
 * Edits of each kind in turn, to `count` functions that lie evenly through the files, whether start-up runs them, a
 * request does, or nothing. Where a function has no place for its edit, the next one that has takes it. Each edit keeps
 * the earlier ones, as a person's would.
 */
export function editsTo(files: string[], count: number): Edit[] {
  const texts = new Map(files.map((file) => [file, readFileSync(file, 'utf8')]));
  const functions = [...texts].flatMap(([file, text]) => sitesIn(file, text).map((_, index) => ({ file, index })));
  return Array.from({ length: count }, (_, turn) => {
    const [kind, splicesFor] = KINDS[turn % EDIT_KINDS] ?? [];
    const first = Math.floor((functions.length * (turn + 0.5)) / count);
    for (const { file, index } of [...functions.slice(first), ...functions.slice(0, first)]) {
      let text = texts.get(file) ?? '';
      const site = sitesIn(file, text)[index];
      const splices = (site && splicesFor?.(site)) ?? [];
      if (splices.length === 0) continue;
      for (const [start, end, put] of splices.toReversed()) text = text.slice(0, start) + put + text.slice(end);
      texts.set(file, text);
      return { file, text, kind };
    }
    throw new Error(`there is no function in which to ${kind}`);
  });
}
