/** Reads expressions as sums of variables and fields, so that `i + 1` and `i - 3` can be held against each other. */
import { at, isVariable, walk } from '../ir.js';
import type { Node, NodeOf, Variable } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';

/** The function that a node is written in. */
export type Scope = Pick<Site, 'module' | 'functionId'>;

/** A variable, named alike in each function that sees it, and the fields that are read from it. */
export type Term = string;

const SEPARATOR = '\0';

export const fieldOf = (term: Term, key: string): Term => term + SEPARATOR + key;
export const rootOf = (term: Term): Term => term.split(SEPARATOR, 1)[0] as Term;
export const isWithin = (term: Term, holder: Term): boolean => term === holder || term.startsWith(holder + SEPARATOR);
export const isLength = (term: Term): boolean => term.endsWith(fieldOf('', 'length'));

/** A field's holder and its name. */
export function splitOf(term: Term): [holder: Term, key: string] | undefined {
  const end = term.lastIndexOf(SEPARATOR);
  return end < 0 ? undefined : [term.slice(0, end), term.slice(end + 1)];
}

export const localOf = ({ module, functionId }: Scope, index: number): Term => `${module.path} ${functionId} ${index}`;

export function variableOf(scope: Scope, { op, index }: Variable): Term {
  const { module, functionId } = scope;
  if (op !== 'captured') return localOf(op === 'top' ? { module, functionId: -1 } : scope, index);
  const { parent, captures } = at(module.ir.functions, functionId);
  return variableOf({ module, functionId: parent }, at(captures, index));
}

export interface Assignment {
  scope: Scope;
  node: NodeOf<'assign'>;
  /** It is in the head of a `for`, and so changes nothing while a round runs. */
  isUpdate: boolean;
}

const assignmentsIn = memoized((module: Scope['module']) => {
  const all = new Map<Term, Assignment[]>();
  module.ir.functions.forEach(({ body }, functionId) => {
    const [scope, updates] = [{ module, functionId }, new Set<Node>()];
    walk(body, (node) => {
      if (node.op === 'loop' && node.update) walk(node.update, (part) => void updates.add(part));
      if (node.op !== 'assign') return true;
      const [term, assignment] = [variableOf(scope, node.target), { scope, node, isUpdate: updates.has(node) }];
      if (!all.get(term)?.push(assignment)) all.set(term, [assignment]);
      return true;
    });
  });
  return all;
}, new WeakMap());

export const assignmentsTo = ({ module }: Scope, term: Term): Assignment[] => assignmentsIn(module).get(term) ?? [];

/** What a variable that is given a value only once stands for; any other node stands for itself. */
export function definitionOf(scope: Scope, node: Node): [Scope, Node] {
  const [only, another] = isVariable(node) ? assignmentsTo(scope, variableOf(scope, node)) : [];
  return only?.node.declares && !another ? [only.scope, only.node.value] : [scope, node];
}

export interface Sum {
  constant: number;
  /** How many times each term counts. */
  terms: ReadonlyMap<Term, number>;
}

const ZERO: Sum = { constant: 0, terms: new Map() };
const single = (term: Term): Sum => ({ constant: 0, terms: new Map([[term, 1]]) });

export function plus(a: Sum, b: Sum, factor = 1): Sum {
  const terms = new Map(a.terms);
  for (const [term, count] of b.terms) {
    terms.set(term, (terms.get(term) ?? 0) + factor * count);
    if (terms.get(term) === 0) terms.delete(term);
  }
  return { constant: a.constant + factor * b.constant, terms };
}

export function termOf(scope: Scope, node: Node): Term | undefined {
  return loneTermIn(sumOf(scope, node));
}

function loneTermIn(sum: Sum | undefined): Term | undefined {
  const [[term, count] = [], another] = sum?.terms ?? [];
  return sum?.constant === 0 && count === 1 && !another ? term : undefined;
}

/** `open` are the definitions that are being read, so that one which names itself ends. */
export function sumOf(scope: Scope, node: Node, open: readonly Node[] = []): Sum | undefined {
  const of = (part: Node): Sum | undefined => sumOf(scope, part, open);
  const both = (a: Sum | undefined, b: Sum | undefined, factor = 1): Sum | undefined => a && b && plus(a, b, factor);
  switch (node.op) {
    case 'const':
      return typeof node.value === 'number' ? { ...ZERO, constant: node.value } : undefined;
    case 'local':
    case 'captured':
    case 'top': {
      const [home, value] = definitionOf(scope, node);
      const sum = value === node || open.includes(value) ? undefined : sumOf(home, value, [...open, value]);
      // `const start = at` keeps what `at` has since moved on from.
      const stays = (term: Term): boolean =>
        assignmentsTo(scope, rootOf(term)).every((one) => one.node.declares || one.isUpdate);
      return sum && [...sum.terms.keys()].every(stays) ? sum : single(variableOf(scope, node));
    }
    case 'load': {
      const holder = loneTermIn(of(node.object));
      return holder !== undefined && typeof node.key === 'string' ? single(fieldOf(holder, node.key)) : undefined;
    }
    case 'assign':
      return of(node.target);
    case 'block': {
      // `n++`, which gives a copy of what it has counted.
      const last = node.items.at(-1);
      return last && of(definitionOf(scope, last)[1]);
    }
    case 'concat':
      return node.parts.reduce<Sum | undefined>((sum, part) => both(sum, of(part)), ZERO);
    case 'unary':
      if (node.operator === '-') return both(ZERO, of(node.operand), -1);
      if (node.operator !== '++' && node.operator !== '--') return undefined;
      return both(of(node.operand), { ...ZERO, constant: node.operator === '++' ? 1 : -1 });
    case 'binary': {
      const [left, right] = [of(node.left), of(node.right)];
      if (node.operator === '-') return both(left, right, -1);
      const [factor, other] = left?.terms.size === 0 ? [left, right] : [right, left];
      return node.operator === '*' && factor?.terms.size === 0 ? both(ZERO, other, factor.constant) : undefined;
    }
    default:
      return undefined;
  }
}
