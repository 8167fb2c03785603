/** The functions of a file, in a form that can be compared between releases. */
import { digest } from './digest.js';
import { at, nameOf, nodesIn, walk } from './ir.js';
import type { CallNode, FunctionIr, ModuleIr, Node } from './ir.js';

export interface FunctionOutline {
  name: string;
  /** The index of the function that it is written in; -1 for the top level, which comes first. */
  parent: number;
  /** Its name, after those of the functions round it. */
  path: string;
  /** Of its own code: layout, comments and the bodies of inner functions play no part. */
  digest: string;
  /** Its regex literals, each with the variable or field that it is put in. */
  regexes: { name: string; source: string }[];
  /** The names of the values that it runs as regexes. */
  runs: string[];
}

/** Numbers that shift when other code changes. */
const POSITIONAL = new Set(['at', 'id', 'index', 'label', 'breaks', 'continues', 'fresh']);

export function outlineOf({ functions }: ModuleIr): FunctionOutline[] {
  const pathOf = ({ name, parent }: FunctionIr): string =>
    parent < 0 ? '' : `${pathOf(at(functions, parent))}/${name}`;
  return functions.map((one) => ({
    name: one.name,
    parent: one.parent,
    path: pathOf(one),
    digest: digest(JSON.stringify(one.body, (key, value: unknown) => (POSITIONAL.has(key) ? undefined : value))),
    regexes: regexesIn(one.body),
    runs: [...new Set(nodesIn(one.body, 'call').flatMap(regexRunBy))],
  }));
}

function regexRunBy({ name, callee, args: [first] }: CallNode): string[] {
  if (/^(?:exec|test)$/.test(name) && callee.op === 'load') return [nameOf(callee.object)];
  return /^(?:match|matchAll|replace|replaceAll|search|split)$/.test(name) && first ? [nameOf(first)] : [];
}

function regexesIn(body: Node): FunctionOutline['regexes'] {
  const names = new Map<Node, string>();
  const regexes: FunctionOutline['regexes'] = [];
  walk(body, (node) => {
    if (node.op === 'assign') names.set(node.value, nameOf(node.target));
    else if ((node.op === 'member' || node.op === 'store') && typeof node.key === 'string')
      names.set(node.value, node.key);
    else if (node.op === 'regex') regexes.push({ name: names.get(node) ?? '', source: node.source });
    return true;
  });
  return regexes;
}
