/**
 * The intermediate representation: what is left of a file once its syntax is gone. It is a tree of plain data, in which
 * statements are expressions too, variables are numbers, and patterns, defaults and classes are spelled out.
 */
import { memoized } from './memoized.js';

export type Primitive = string | number | boolean | null | undefined;

/** Stands for a field whose name is computed, and for an element of an array or a stream. */
export const ELEMENT = '[]';
/** Stands for the names of an object's fields. */
export const KEY = '{}';

/** The hidden field of `module` that holds the variable `exports`, once a file has assigned that. */
export const OWN_EXPORTS = '\0exports';

/** A node that has a place in the source: `at` is its index among its function's spans. */
export interface Placed {
  at: number;
}

/** It is one of the function's own, one that the function captured, or one of the file's top level. */
export interface Variable {
  op: 'local' | 'captured' | 'top';
  index: number;
  name: string;
}

/** A field's name, or what computes it. */
export type Key = string | Node;

export interface Member extends Placed {
  op: 'member';
  kind: 'value' | 'get' | 'set';
  key: Key;
  value: Node;
}

export interface Spread extends Placed {
  op: 'spread';
  value: Node;
}

export interface Load extends Placed {
  op: 'load';
  object: Node;
  key: Key;
  isOptional: boolean;
}

export interface CallNode extends Placed {
  op: 'call';
  /** The called name; `ELEMENT` if it is computed. */
  name: string;
  /** A `method` is called on the object that its callee is loaded from, and `super` on `self`. */
  form: 'plain' | 'method' | 'new' | 'super';
  callee: Node;
  self: Node | undefined;
  args: Node[];
  isOptional: boolean;
  isUnused: boolean;
}

interface Repeated extends Placed {
  body: Node;
  /** What `break` and `continue` name, if the body has one. */
  breaks: number | undefined;
  continues: number | undefined;
  awaits: boolean;
  /** The variables of its head that closures capture, and that each round has its own copy of. */
  fresh: number[];
}

export interface Loop extends Repeated {
  op: 'loop';
  test: Node | undefined;
  update: Node | undefined;
  testsFirst: boolean;
}

/** `for…of`, or with `overKeys`, `for…in`. */
export interface Each extends Repeated {
  op: 'each';
  over: Node;
  overKeys: boolean;
  item: Variable;
}

export type Node =
  | Variable
  | Member
  | Spread
  | Load
  | CallNode
  | Loop
  | Each
  | { op: 'const'; value: Primitive }
  | ({ op: 'regex'; source: string; flags: string } & Placed)
  | { op: 'global'; name: string }
  /** `declares`: the variable starts here, so no other path has seen it. */
  | { op: 'assign'; target: Variable; value: Node; declares: boolean }
  | ({ op: 'store'; object: Node; key: Key; value: Node } & Placed)
  | { op: 'delete'; object: Node; key: Key }
  | { op: 'function'; id: number }
  /** The constructor, with its methods. Static fields and decorators follow it. */
  | { op: 'class'; id: number; parent: Node | undefined; methods: Member[]; statics: Member[] }
  | ({ op: 'decorate'; decorators: Node[]; target: Node; member: Key | undefined; param: number | undefined } & Placed)
  | ({ op: 'object'; members: (Member | Spread)[] } & Placed)
  | ({ op: 'array'; items: Node[] } & Placed)
  /** `...rest` in a pattern: the fields other than those named, or the items from a position on. */
  | ({ op: 'rest'; source: Node; except: Key[] | number } & Placed)
  /** `+` and templates. `appends` marks `text += more`. */
  | ({ op: 'concat'; parts: Node[]; appends: boolean } & Placed)
  | ({ op: 'binary'; operator: string; left: Node; right: Node } & Placed)
  | { op: 'unary'; operator: string; operand: Node }
  /** `=` is a default value, which stands in for `undefined` alone. */
  | { op: 'logical'; operator: '&&' | '||' | '??' | '='; left: Node; right: Node }
  | { op: 'if'; test: Node; then: Node; otherwise: Node }
  /** Gives its last item's value. `fresh` are the variables that it declares and that closures capture. */
  | { op: 'block'; items: Node[]; fresh: number[] }
  | { op: 'labelled'; label: number; body: Node }
  | { op: 'jump'; label: number }
  | { op: 'return'; value: Node }
  | { op: 'throw'; value: Node }
  | { op: 'try'; body: Node; error: Variable | undefined; handler: Node | undefined; last: Node | undefined }
  /** A clause with no test is the default. A `break` leaves the labelled node around it. */
  | { op: 'switch'; clauses: { test: Node | undefined; body: Node }[] }
  | ({ op: 'await'; value: Node } & Placed)
  | { op: 'yield'; value: Node; isDelegated: boolean }
  | { op: 'import'; specifier: string }
  /** Makes a variable, or else an export, the same as one of a module's exports. `*` is all of them. */
  | { op: 'link'; from: Node; name: string; to: Variable | string }
  | { op: 'export'; name: string; variable: Variable };

export type NodeOf<Op extends Node['op']> = Extract<Node, { op: Op }>;

export interface FunctionIr {
  name: string;
  /** The function that it is written in; -1 for the top level. */
  parent: number;
  kind: 'plain' | 'arrow' | 'class';
  isAsync: boolean;
  isGenerator: boolean;
  /** Names of the declared parameters, which are its first variables; empty for a destructured one. */
  params: string[];
  /** The variables for what is not a declared parameter, where the function uses them. */
  rest: number | undefined;
  self: number | undefined;
  arguments: number | undefined;
  newTarget: number | undefined;
  /** What it takes from the function around it, as that one names them. */
  captures: Variable[];
  /** Its variables that closures capture, and among those the ones that a closure assigns. */
  captured: number[];
  shared: number[];
  /** What the annotations of its parameters name, and for a class those of its fields, as seen from inside it. */
  types: { of: number | string; type: Node }[];
  body: Node;
  /** Such as `use server`. */
  directives: string[];
}

export interface ModuleIr {
  /** The first is the file's top level. */
  functions: FunctionIr[];
  isEsm: boolean;
  /** The specifiers that it imports by name, and the globals that it reads. */
  imports: string[];
  globals: string[];
  /** The names of the fields that its functions assign, other than a constructor's on its own instance. */
  assigned: string[];
}

export interface IgnoreComment {
  rules: string[];
  reason: string;
  line: number;
  /** The line that it silences. */
  target: number;
}

/** Positions stand beside the IR, so that an edit which only moves code leaves the IR as it was. */
export interface Layout {
  /** By function: the start and end offset of its name, and then of each placed node. */
  spans: number[][];
  lineStarts: readonly number[];
  /** An empty last line does not count. */
  lines: number;
  ignores: IgnoreComment[];
}

export interface LoweredFile {
  ir: ModuleIr;
  layout: Layout;
  syntaxError?: string;
}

/** Indexes a list by an id that is known to be in range. */
export const at = <T>(list: readonly T[], id: number): T => list[id] as T;

export const isVariable = (node: Node): node is Variable =>
  node.op === 'local' || node.op === 'captured' || node.op === 'top';

export const isSameVariable = (a: Node, b: Node): boolean =>
  isVariable(a) && isVariable(b) && a.op === b.op && a.index === b.index;

/** Visits a node and, unless `visit` gives false, all that is in it. The bodies of inner functions are not in it. */
export function walk(node: Node, visit: (node: Node) => boolean | undefined): void {
  if (visit(node) === false) return;
  if (node.op === 'switch')
    for (const { test, body } of node.clauses) for (const part of test ? [test, body] : [body]) walk(part, visit);
  else
    for (const key in node) {
      const field: unknown = node[key as keyof Node];
      if (Array.isArray(field)) for (const item of field) walkIfNode(item, visit);
      else walkIfNode(field, visit);
    }
}

function walkIfNode(field: unknown, visit: (node: Node) => boolean | undefined): void {
  if (typeof field === 'object' && field !== null) walk(field as Node, visit);
}

const nodesByOp = memoized((op: Node['op']) =>
  memoized((tree: Node) => {
    const found: Node[] = [];
    walk(tree, (node) => void (node.op === op && found.push(node)));
    return found;
  }, new WeakMap()),
);

/** The nodes of one kind in a tree. Rules ask the same for each call that gets there, so it is remembered. */
export const nodesIn = <Op extends Node['op']>(tree: Node, op: Op): readonly NodeOf<Op>[] =>
  nodesByOp(op)(tree) as NodeOf<Op>[];

/** What the code calls a value: its variable, or the field that it is read from. */
export function nameOf(node: Node): string {
  if (isVariable(node) || node.op === 'global') return node.name;
  return node.op === 'load' && typeof node.key === 'string' ? node.key : '';
}
