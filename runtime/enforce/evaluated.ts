// Code that is made at run time: eval, the Function constructors, and vm.
import { createHash } from 'node:crypto';
import { Script, type RunningScriptOptions } from 'node:vm';
import { BoundedMap } from '../bounded-map.js';
import { apply, replace, wrap } from '../patch.js';
import type { Shift } from '../stacks/columns.js';
import { withVmTimeout } from './clock.js';
import { findInsertions, type Insertion } from './insertions.js';
import { insert, isInstrumented, withoutInsertions } from './instrument.js';

const KEYWORDS = new Map<unknown, string>([
  [Function, 'function'],
  [async function () {}.constructor, 'async function'],
  [function* () {}.constructor, 'function*'],
  [async function* () {}.constructor, 'async function*'],
]);

/** Evaluated code has no file name, but a stack frame knows the SHA-256 of its script. */
const shiftsByHash = new BoundedMap<string, Shift[]>(5000);

export function shiftsInEvaluated(hash: string): Shift[] | undefined {
  return shiftsByHash.get(hash);
}

/** The argument of an `eval`. */
export function instrumentEval(source: unknown): unknown {
  return typeof source === 'string' && !isInstrumented(source) ? instrument(source, findInsertions(source)) : source;
}

/** The arguments of what may be a Function constructor. */
export function instrumentCompile(constructor: unknown, ...args: unknown[]): unknown[] {
  const keyword = KEYWORDS.get(constructor);
  if (!keyword || args.length === 0) return args;
  const parameters = args.map((arg) => `${arg}`);
  const body = parameters.pop() ?? '';
  // The very text that V8 compiles.
  const [head, tail] = [`(${keyword} anonymous(${parameters.join(',')}\n) {\n`, '\n})'];
  const inBody = findInsertions(head + body + tail)
    .filter(([offset]) => offset >= head.length - 1)
    .map(([offset, text]): Insertion => [Math.max(offset, head.length), text]);
  return [...parameters, instrument(head + body + tail, inBody).slice(head.length, -tail.length)];
}

function instrument(source: string, insertions: Insertion[]): string {
  const { code, shifts } = insert(source, insertions);
  if (shifts.length > 0) shiftsByHash.set(createHash('sha256').update(code).digest('hex'), shifts);
  return code;
}

/** A function's text may be sent to a worker or a browser, where there are no checks to call. */
export function restoreFunctionText(): void {
  replace(Function.prototype, 'toString', (toString) => {
    return function (this: object) {
      return withoutInsertions(apply(toString, this, []));
    };
  });
}

/** Another realm cannot see the checks, so its scripts get `vm`'s own timeout. */
export function limitVmScripts(): void {
  for (const [name, position] of [
    ['runInThisContext', 0],
    ['runInContext', 1],
  ] as const) {
    wrap(Script.prototype, name, (run, script, args) => {
      const options = (args[position] ?? {}) as RunningScriptOptions;
      if (typeof options !== 'object' || args.length < position) return apply(run, script, args);
      return withVmTimeout(`vm.${name}`, (timeout) => {
        const isStricter = timeout !== undefined && timeout < (options.timeout ?? Infinity);
        return apply(run, script, isStricter ? [...args.slice(0, position), { ...options, timeout }] : args);
      });
    });
  }
}
