/** What a piece of code does to variables and fields. */
import {
  assignmentsTo,
  definitionOf,
  fieldOf,
  isWithin,
  localOf,
  sumOf,
  termOf,
  variableOf,
} from '../../flow/terms.js';
import type { Scope, Sum, Term } from '../../flow/terms.js';
import { at, isVariable, walk } from '../../ir.js';
import type { CallNode, Node } from '../../ir.js';
import { memoized } from '../../memoized.js';
import { aspectOf, entryOf, entryReadBy } from './entries.js';
import type { Entry } from './entries.js';

export type Effect = 'set' | 'cleared' | 'emptied' | 'up' | 'down';

export interface Write {
  term: Term;
  effects: Effect[];
  /** What is put there. */
  value?: Sum;
  /** What a call that gives the value is made with. Unless those stay the same, it may be a search that fails. */
  inputs: Term[];
}

/** These give nothing, or false, each time that they fail. */
const SEARCHES = /^(?:find(?:Last)?|some|every|includes|match|exec)$/;

function termsUsedIn(scope: Scope, tree: Node): Term[] {
  const terms: Term[] = [];
  walk(tree, (node) => {
    const used = node.op === 'function' ? at(scope.module.ir.functions, node.id).captures : [node];
    for (const variable of used.filter(isVariable)) terms.push(termOf(scope, variable) ?? variableOf(scope, variable));
    return true;
  });
  return terms;
}

/** `let hit = cache.get(key); if (!hit) hit = make()`: the entry that a variable copies, and what may take its place. */
export function copiedEntry(scope: Scope, node: Node): { entry: Entry; fallback?: Node } | undefined {
  const [first, second, third] = isVariable(node) ? assignmentsTo(scope, variableOf(scope, node)) : [];
  const entry = first?.node.declares && !third ? entryReadBy(first.scope, first.node.value) : undefined;
  if (!entry || !second) return entry && { entry };
  const { value } = second.node;
  const isMade =
    second.scope === first?.scope && (value.op === 'call' || value.op === 'object' || value.op === 'array');
  return isMade ? { entry, fallback: value } : undefined;
}

/** Of `term || fallback`, however that is spelled. */
function fallbackIn(scope: Scope, term: Term, value: Node): Node | undefined {
  if (value.op === 'logical' && value.operator !== '&&')
    return (termOf(scope, value.left) ?? entryReadBy(scope, value.left)?.term) === term ? value.right : undefined;
  const copy = copiedEntry(scope, value);
  return copy?.entry.term === term ? copy.fallback : undefined;
}

function effectsOf(around: Scope, term: Term, written: Node): Pick<Write, 'effects' | 'inputs'> {
  const { constant = 0, terms } = sumOf(around, written) ?? {};
  const only = (...effects: Effect[]): Pick<Write, 'effects' | 'inputs'> => ({ effects, inputs: [] });
  if (terms?.size === 1 && terms.get(term) === 1 && Math.abs(constant) >= 1) return only(constant > 0 ? 'up' : 'down');
  const [scope, value] = definitionOf(around, written);
  const fallback = fallbackIn(scope, term, value);
  if (fallback) {
    // It leaves a value that is there as it is, and so empties or clears nothing.
    const { effects, inputs } = effectsOf(scope, term, fallback);
    return { effects: effects.filter((effect) => effect === 'set'), inputs };
  }
  if (value.op === 'const') return only(value.value ? 'set' : 'cleared');
  if (value.op === 'call' && SEARCHES.test(value.name)) return only();
  if (value.op === 'call') return { effects: ['set'], inputs: value.form === 'new' ? [] : termsUsedIn(scope, value) };
  if (written.op === 'array' && written.items.length === 0) return only('set', 'emptied');
  return value.op === 'object' || value.op === 'array' ? only('set') : only();
}

const plain = (term: Term | undefined, ...effects: Effect[]): Write[] =>
  term === undefined ? [] : [{ term, effects, inputs: [] }];

const isZero = (node: Node | undefined): boolean => node?.op === 'const' && node.value === 0;

function ofListMethod(scope: Scope, { callee, name, args }: CallNode): Write[] {
  const list = callee.op === 'load' && /^(?:push|unshift|pop|shift|splice)$/.test(name) && termOf(scope, callee.object);
  if (!list) return [];
  if (name === 'splice' && args.length === 1 && isZero(args[0])) return plain(list, 'emptied');
  const grows = (name === 'push' || name === 'unshift') && args.some(({ op }) => op !== 'spread');
  return grows ? plain(fieldOf(list, 'length'), 'up') : plain(fieldOf(list, 'length'));
}

/** Another key may name the same entry, so what may leave one empty is a write to all. */
function ofPutting(scope: Scope, table: Node, key: Node | undefined, value: Node | undefined): Write[] {
  const [presence, entry] = [entryOf(scope, table, '[keys]', key), entryOf(scope, table, '[values]', key)];
  const write = entry && value && { term: entry.term, ...effectsOf(scope, entry.term, value) };
  const filling = write?.effects.includes('set') ? [write] : plain(aspectOf(scope, table, '[values]'));
  return [...plain(presence?.term, 'set'), ...filling];
}

const ofRemoving = (scope: Scope, table: Node): Write[] =>
  (['[keys]', '[values]'] as const).flatMap((aspect) => plain(aspectOf(scope, table, aspect)));

function ofTableMethod(scope: Scope, { callee, name, args: [key, value] }: CallNode): Write[] {
  if (callee.op !== 'load') return [];
  if (name === 'set' || name === 'add') return ofPutting(scope, callee.object, key, value);
  return name === 'delete' || name === 'clear' ? ofRemoving(scope, callee.object) : [];
}

/** Those of the node itself, and not of its parts. */
export function writesOf(scope: Scope, node: Node): Write[] {
  if (node.op === 'each') return plain(variableOf(scope, node.item));
  if (node.op === 'call') return [...ofListMethod(scope, node), ...ofTableMethod(scope, node)];
  const giving = (term: Term, value: Node): Write[] => [
    { term, ...effectsOf(scope, term, value), value: sumOf(scope, value) },
  ];
  if (node.op === 'assign')
    return node.declares ? plain(variableOf(scope, node.target)) : giving(variableOf(scope, node.target), node.value);
  if (node.op !== 'store' && node.op !== 'delete') return [];
  if (typeof node.key !== 'string')
    return node.op === 'store' ? ofPutting(scope, node.object, node.key, node.value) : ofRemoving(scope, node.object);
  const holder = termOf(scope, node.object);
  if (holder === undefined) return [];
  if (node.op === 'delete') return plain(fieldOf(holder, node.key), 'cleared');
  if (node.key === 'length' && isZero(node.value)) return plain(holder, 'emptied');
  return giving(fieldOf(holder, node.key), node.value);
}

/** The parts of a node that run whenever it does, where that is not all of them. */
function surePartsOf(node: Node): (Node | undefined)[] | undefined {
  if (node.op === 'if') return [node.test];
  if (node.op === 'logical') return [node.left];
  return /^(?:loop|each|try|switch|labelled)$/.test(node.op) ? [] : undefined;
}

/** Those that are made whichever way its branches go. */
export function sureWritesIn(scope: Scope, tree: Node | undefined): Write[] {
  const writes: Write[] = [];
  if (!tree) return writes;
  walk(tree, (node) => {
    const parts = surePartsOf(node);
    writes.push(...(parts?.flatMap((part) => sureWritesIn(scope, part)) ?? writesOf(scope, node)));
    return !parts;
  });
  return writes;
}

const known = memoized<Node, { own?: Write[]; all?: Write[] }>(() => ({}), new WeakMap());

const functionsByName = memoized((module: Scope['module']) => {
  const ids = memoized<string, number[]>(() => []);
  module.ir.functions.forEach(({ name }, id) => ids(name).push(id));
  return ids;
}, new WeakMap());

/** What the file's functions of the called name write, such as an `invalidate()`. */
function ofCallees(scope: Scope, { name, callee }: CallNode): Write[] {
  const { module } = scope;
  const receiver = callee.op === 'load' ? termOf(scope, callee.object) : undefined;
  return (name ? functionsByName(module)(name) : []).flatMap((functionId) => {
    const [inside, { body, self }] = [{ module, functionId }, at(module.ir.functions, functionId)];
    const own = self !== undefined && localOf(inside, self);
    return writtenIn(inside, body, 'own').map((write) =>
      own && receiver && isWithin(write.term, own)
        ? { ...write, term: receiver + write.term.slice(own.length) }
        : write,
    );
  });
}

function writtenIn(scope: Scope, tree: Node, depth: 'own' | 'all'): Write[] {
  const entry = known(tree);
  if (entry[depth]) return entry[depth];
  const [{ module }, writes] = [scope, [] as Write[][]];
  walk(tree, (node) => {
    writes.push(writesOf(scope, node));
    if (node.op === 'call' && depth === 'all') writes.push(ofCallees(scope, node));
    if (node.op === 'function')
      writes.push(writtenIn({ module, functionId: node.id }, at(module.ir.functions, node.id).body, depth));
    return true;
  });
  return (entry[depth] = writes.flat());
}

/** All that it may make, in the functions that it holds or calls by name too. */
export const writesIn = (scope: Scope, tree: Node): Write[] => writtenIn(scope, tree, 'all');
