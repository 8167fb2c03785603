/** What one C or C++ function does with names: all that is kept of its syntax. */
import type { Node } from 'web-tree-sitter';
import { declaredBy, partsOf } from './definitions.js';
import { LOOPS, readLoop } from './loops.js';
import type { Loop } from './loops.js';
import { namesIn, spanOf } from './syntax.js';
import type { Span } from './syntax.js';

export interface NativeCall extends Span {
  /** With its qualifiers; for a construction, the class. */
  parts: string[];
  isNew: boolean;
  /** Set for a method. */
  receiver?: string[];
  /** The names in each argument. */
  args: string[][];
}

export interface Body {
  locals: Set<string>;
  moves: { to: string[]; from: string[] }[];
  loops: Loop[];
  calls: NativeCall[];
  /** `if (text.size() > 64) return;` */
  refusals: { names: string[]; above: number }[];
}

const OTHERS = [
  'declaration',
  'init_declarator',
  'assignment_expression',
  'call_expression',
  'new_expression',
  'if_statement',
];

/** They hand their results back through plain arguments: buffers, arrays and the variables that a macro declares. */
const FILLS_ARGUMENTS = /^(?:napi_get_|(?:mem|strn?)(?:cpy|move|cat)$|copy$|Write|[A-Z][A-Z\d_]+$)/;
const FILLS_RECEIVER = /^(?:push|emplace|insert|append|assign|resize|reset)/i;

export function readBody(definition: Node): Body {
  const body: Body = { locals: new Set(), moves: [], loops: [], calls: [], refusals: [] };
  for (const node of definition.descendantsOfType([...LOOPS, ...OTHERS])) {
    const field = (name: string): Node | null => node.childForFieldName(name);
    if (LOOPS.includes(node.type)) addLoop(node, body);
    else if (node.type === 'declaration') addDeclaration(node, body);
    else if (node.type === 'init_declarator')
      body.moves.push({ to: [declaredBy(field('declarator'))], from: namesIn(field('value')) });
    else if (node.type === 'assignment_expression')
      body.moves.push({ to: namesIn(field('left')).slice(0, 1), from: namesIn(field('right')) });
    else if (node.type === 'new_expression') body.calls.push(construction(node, field('type'), field('arguments')));
    else if (node.type === 'call_expression') addCall(node, body);
    else addRefusal(node, body);
  }
  return body;
}

function addLoop(node: Node, { loops, moves, locals }: Body): void {
  const loop = readLoop(node);
  loops.push(loop);
  if (node.type !== 'for_range_loop' || !loop.counter) return;
  locals.add(loop.counter);
  moves.push({ to: [loop.counter], from: loop.bounds });
}

function addDeclaration(node: Node, body: Body): void {
  for (const declarator of node.childrenForFieldName('declarator')) {
    const name = declaredBy(declarator);
    body.locals.add(name);
    const value = declarator.childForFieldName('value');
    if (value?.type === 'argument_list') body.calls.push(construction(node, node.childForFieldName('type'), value));
    // Without types, `Utf8String text(info[0]);` reads as the declaration of a function.
    const words =
      declarator.type === 'function_declarator' && declarator.childForFieldName('parameters')?.text.match(/\w+/g);
    if (!words) continue;
    body.moves.push({ to: [name], from: words });
    body.calls.push({ ...construction(node, node.childForFieldName('type'), null), args: words.map((word) => [word]) });
  }
}

const argumentsIn = (list: Node | null): Node[] => list?.namedChildren.filter(({ type }) => type !== 'comment') ?? [];

function construction(node: Node, type: Node | null | undefined, list: Node | null): NativeCall {
  return { ...spanOf(node), parts: partsOf(type), isNew: true, args: argumentsIn(list).map(namesIn) };
}

function addCall(node: Node, { calls, moves }: Body): void {
  const [callee, list] = [node.childForFieldName('function'), node.childForFieldName('arguments')];
  const isMethod = callee?.type === 'field_expression';
  const parts = partsOf(isMethod ? callee.childForFieldName('field') : callee);
  const name = parts.at(-1) ?? '';
  if (/^make_(?:unique|shared)$/.test(name))
    return void calls.push(construction(node, callee?.descendantsOfType('type_descriptor')[0], list));
  const written = argumentsIn(list);
  const args = written.map(namesIn);
  const receiver = isMethod ? namesIn(callee.childForFieldName('argument')) : undefined;
  calls.push({ ...spanOf(node), parts, isNew: false, receiver, args });

  const isFilled = (arg: Node): boolean => arg.text.includes('&') || FILLS_ARGUMENTS.test(name);
  const filled = written.flatMap((arg, index) => (isFilled(arg) ? (args[index]?.slice(0, 1) ?? []) : []));
  if (FILLS_RECEIVER.test(name)) filled.push(...(receiver?.slice(0, 1) ?? []));
  // A macro can read the function's arguments without naming them.
  moves.push({ to: filled, from: [...args.flat(), ...(receiver ?? []), ...(/ARG/.test(name) ? ['argv'] : [])] });
}

function addRefusal(node: Node, { refusals }: Body): void {
  if (!/\b(?:return|throw)\b/.test(node.childForFieldName('consequence')?.text ?? '')) return;
  const condition = node.childForFieldName('condition');
  if (!condition || condition.text.includes('&&')) return;
  for (const test of condition.descendantsOfType('binary_expression')) {
    const [left, right] = [test.childForFieldName('left'), test.childForFieldName('right')];
    const isSize = /size|len/i.test(left?.text ?? '') && !/^(?:info|args)\.Length/.test(left?.text ?? '');
    if (isSize && /^>=?$/.test(test.childForFieldName('operator')?.text ?? '') && right?.type === 'number_literal')
      refusals.push({ names: namesIn(left), above: Number.parseInt(right.text) });
  }
}
