/**
 * Puts the edited functions of a file into its old IR. The others keep their numbers and their very nodes, so all that
 * an evaluation has learnt of them still holds.
 */
import { at, nodesIn } from '../ir.js';
import type { FunctionIr, LoweredFile, ModuleIr } from '../ir.js';

export interface Graft {
  file: LoweredFile;
  /** The functions whose bodies differ, and those that were written inside them. */
  changed: number[];
}

/** A function that has gone keeps its number, for the closures that requests have stored. */
const GONE = { parent: -1, body: { op: 'const', value: undefined } } as const;

class Tree {
  private readonly inner: number[][];

  constructor(readonly functions: FunctionIr[]) {
    this.inner = functions.map(() => []);
    functions.forEach(({ parent }, id) => this.inner[parent]?.push(id));
  }

  innerOf(id: number): number[] {
    return at(this.inner, id);
  }

  /** Its own code, and what it can tell of the functions in it without calling them. Their numbers play no part. */
  textOf(id: number): string {
    const inner = this.innerOf(id);
    const outsides = inner.map((one) => {
      const { name, kind, params, captures, types, directives } = at(this.functions, one);
      return [name, kind, params, captures, types, directives];
    });
    return JSON.stringify([{ ...at(this.functions, id), parent: 0 }, outsides], (key, value: unknown) =>
      key === 'id' ? inner.indexOf(value as number) : value,
    );
  }
}

export function graft(old: ModuleIr, fresh: LoweredFile): Graft {
  const [before, after] = [new Tree(old.functions), new Tree(fresh.ir.functions)];
  const functions = [...old.functions];
  const spans = functions.map(() => [0, 0]);
  const changed: number[] = [];

  function retire(id: number): void {
    changed.push(id);
    functions[id] = { ...at(functions, id), ...GONE };
    before.innerOf(id).forEach(retire);
  }

  /** The functions inside it get new numbers, after all the others. */
  function plant(freshId: number, id: number, parent: number): void {
    const copy = (functions[id] = { ...structuredClone(at(after.functions, freshId)), parent });
    spans[id] = at(fresh.layout.spans, freshId);
    const numbers = new Map<number, number>();
    for (const inner of after.innerOf(freshId)) {
      numbers.set(inner, functions.length);
      plant(inner, functions.length, id);
    }
    for (const node of new Set([...nodesIn(copy.body, 'function'), ...nodesIn(copy.body, 'class')]))
      node.id = numbers.get(node.id) as number;
  }

  function match(id: number, freshId: number): void {
    if (before.textOf(id) === after.textOf(freshId)) {
      spans[id] = at(fresh.layout.spans, freshId);
      return before.innerOf(id).forEach((inner, index) => match(inner, at(after.innerOf(freshId), index)));
    }
    retire(id);
    plant(freshId, id, at(old.functions, id).parent);
  }

  match(0, 0);
  return { file: { ...fresh, ir: { ...fresh.ir, functions }, layout: { ...fresh.layout, spans } }, changed };
}
