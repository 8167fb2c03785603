/** Names the entries of maps, sets and tables as terms, so that a cache is read as a variable is. */
import { fieldOf, termOf } from '../../flow/terms.js';
import type { Scope, Term } from '../../flow/terms.js';
import type { Node } from '../../ir.js';

/** Whether a key is there, or what is under it. No field has such a name. */
type Aspect = '[keys]' | '[values]';

/** It is the same entry only while its key stays the same. */
export interface Entry {
  term: Term;
  key: Term;
}

/** A constant is a term that nothing writes. */
export const keyOf = (scope: Scope, node: Node): Term | undefined =>
  node.op === 'const' ? JSON.stringify([node.value]) : termOf(scope, node);

/** The term that all of a table's entries are within. */
export function aspectOf(scope: Scope, table: Node, aspect: Aspect): Term | undefined {
  const holder = termOf(scope, table);
  return holder && fieldOf(holder, aspect);
}

export function entryOf(scope: Scope, table: Node, aspect: Aspect, written: Node | undefined): Entry | undefined {
  const [all, key] = [aspectOf(scope, table, aspect), written && keyOf(scope, written)];
  return all && key ? { term: fieldOf(all, JSON.stringify(key)), key } : undefined;
}

/** `cache.has(key)`, `key in cache`, `cache.get(key)` or `cache[key]` */
export function entryReadBy(scope: Scope, node: Node): Entry | undefined {
  if (node.op === 'binary' && node.operator === 'in') return entryOf(scope, node.right, '[keys]', node.left);
  if (node.op === 'load' && typeof node.key !== 'string') return entryOf(scope, node.object, '[values]', node.key);
  if (node.op !== 'call' || node.callee.op !== 'load' || (node.name !== 'has' && node.name !== 'get')) return undefined;
  return entryOf(scope, node.callee.object, node.name === 'has' ? '[keys]' : '[values]', node.args[0]);
}
