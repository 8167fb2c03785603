// Reads the program's own code at the places where a stack stands. It is parsed only once a timeout has happened.
import type { AnyNode, Function as FunctionNode, Identifier, TryStatement } from 'acorn';
import { analyze, type Variable } from 'eslint-scope';
import { parseEitherWay } from '../enforce/insertions.js';
import type { LoadedScript } from '../enforce/module-source.js';
import { scriptNamed } from '../enforce/scripts.js';
import type { Frame } from '../events.js';

export interface Code {
  program: AnyNode;
  text: string;
  lineStarts: number[];
  /** What each use of a name means. A global is not here. */
  variables: Map<Identifier, Variable>;
}

/** One frame of a stack, in the program's own code. */
export interface Spot {
  frame: Frame;
  code: Code;
  offset: number;
  /** The running function, or the whole module. */
  owner: AnyNode;
  /** The nodes of the owner that hold the offset, innermost first, ending with the owner. */
  path: AnyNode[];
  /** The nodes round the owner, innermost first. */
  surroundings: AnyNode[];
}

const parsed = new WeakMap<LoadedScript, Code | undefined>();

/** Undefined for a frame of Node, of a library, or of a built-in. */
export function spotOf(frame: Frame): Spot | undefined {
  const script = frame.file === null ? undefined : scriptNamed(frame.file);
  if (script?.ownSource === undefined || frame.line === null || frame.column === null) return undefined;
  if (!parsed.has(script)) parsed.set(script, read(script.ownSource));
  const code = parsed.get(script);
  if (!code) return undefined;
  const offset = (code.lineStarts[frame.line - 1] ?? 0) + frame.column - 1;
  const nodes = nodesAt(code.program, offset);
  const depth = nodes.findIndex((node) => isFunction(node) || node === code.program);
  const [path, surroundings] = [nodes.slice(0, depth + 1), nodes.slice(depth + 1)];
  return { frame, code, offset, owner: nodes[depth] as AnyNode, path, surroundings };
}

/** Innermost first, and each place once however deep the recursion. */
export function spotsOf(stack: Frame[]): Spot[] {
  const places = new Map(stack.map((frame) => [`${frame.file}:${frame.line}:${frame.column}`, frame]));
  return [...places.values()].flatMap((frame) => spotOf(frame) ?? []);
}

function read(text: string): Code | undefined {
  const program = parseEitherWay(text, { ranges: true });
  if (!program) return undefined;
  const { sourceType } = program;
  const options = {
    ecmaVersion: 2025,
    sourceType,
    nodejsScope: true,
    ignoreEval: true,
    fallback: 'iteration',
  } as const;
  const references = analyze(program as never, options).scopes.flatMap((scope) => scope.references);
  const variables = new Map(
    references.flatMap(({ identifier, resolved }) =>
      resolved ? [[identifier as Identifier, resolved as Variable]] : [],
    ),
  );
  const breaks = text.matchAll(/\r\n|[\n\r\u2028\u2029]/g);
  return { program, text, variables, lineStarts: [0, ...Array.from(breaks, (end) => end.index + end[0].length)] };
}

function nodesAt(program: AnyNode, offset: number): AnyNode[] {
  const nodes = [program];
  // At its very start a function is being made, not run.
  const holdsOffset = (node: AnyNode): boolean => holds(node, offset) && !(isFunction(node) && node.start === offset);
  for (let node = childrenOf(program).find(holdsOffset); node; node = childrenOf(node).find(holdsOffset)) {
    nodes.unshift(node);
  }
  return nodes;
}

export function childrenOf(node: AnyNode): AnyNode[] {
  return (Object.values(node).flat() as (Partial<AnyNode> | null)[])
    .filter((value): value is AnyNode => typeof value?.type === 'string')
    .sort((a, b) => a.start - b.start);
}

export function descendantsOf(node: AnyNode): AnyNode[] {
  return [node, ...childrenOf(node).flatMap(descendantsOf)];
}

export const holds = (node: AnyNode | null | undefined, offset: number): boolean =>
  !!node && node.start <= offset && offset < node.end;

export const isFunction = (node: AnyNode | null | undefined): node is AnyNode & FunctionNode =>
  node?.type === 'FunctionDeclaration' ||
  node?.type === 'FunctionExpression' ||
  node?.type === 'ArrowFunctionExpression';

/** The loops whose bodies hold the spot. */
export function loopsAround({ path, offset }: Spot): AnyNode[] {
  return path.filter((node) => {
    if (node.type === 'ForInStatement' || node.type === 'ForOfStatement') return !holds(node.right, offset);
    if (node.type === 'ForStatement') return !holds(node.init, offset);
    return node.type === 'WhileStatement' || node.type === 'DoWhileStatement';
  });
}

/** The innermost `try` that would catch what is thrown at the spot. */
export function catcherAt({ path, offset }: Spot): TryStatement | undefined {
  return path.find(
    (node): node is TryStatement => node.type === 'TryStatement' && !!node.handler && holds(node.block, offset),
  );
}

/** Whether the spot is in a `catch` or `finally` block, or in the callback of a promise's `catch`. */
export function isHandlingError({ path, surroundings: [call], offset }: Spot, { orFinally = false } = {}): boolean {
  const isHandler = (node: AnyNode): boolean =>
    node.type === 'CatchClause' || (orFinally && node.type === 'TryStatement' && holds(node.finalizer, offset));
  return path.some(isHandler) || (call?.type === 'CallExpression' && methodOf(call.callee) === 'catch');
}

export function methodOf(callee: AnyNode): string | undefined {
  if (callee.type !== 'MemberExpression' || callee.computed) return undefined;
  return 'name' in callee.property ? callee.property.name : undefined;
}
