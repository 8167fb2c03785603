/** What rows cannot say of a framework: conventions, plug-ins, and calls that it makes on the program's behalf. */
import { unbound } from '../evaluate/builtins/functions.js';
import { fieldsOf } from '../evaluate/constants.js';
import type { Field } from '../evaluate/constants.js';
import type { Hooks, Machine } from '../evaluate/machine.js';
import { membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import type { Site } from '../project/site.js';

export interface Plugin {
  hooks?: Hooks;
  /** Runs before any of the program does. */
  prepare?(): void;
  /** Registers what start-up has declared since the last time. `isFinal`: no more of start-up will be found. */
  assemble?(isFinal: boolean): void;
  /** The arguments for a function that nothing was seen to call, if it is one that the framework would. */
  argumentsFor?(closure: Obj): (() => Value[]) | undefined;
  /** Registers a function that nothing was seen to call, if it looks like a handler. */
  adoptHandler?(closure: Obj): void;
}

export type Framework = (m: Machine) => Plugin;

/** One step of a request that the framework takes itself. It stands where the program has asked for it. */
export const stepAt = (m: Machine, site: Site, work: () => Value): Obj =>
  Object.assign(m.object('function', site), { native: () => ((m.site = site), work()) });

export const usesAny = ({ loader }: Machine, packages: RegExp): boolean =>
  loader.external.some(({ specifier }) => packages.test(specifier));

/** The objects that start-up gives a field of that name, from now on. */
export function holdersOf({ seen }: Machine, key: string): Set<Obj> {
  if (!seen.holders.has(key)) seen.holders.set(key, new Set());
  return seen.holders.get(key) as Set<Obj>;
}

/** The program's own function that a value is, binds or wraps. */
export function closureIn(value: Value): Obj | undefined {
  const found = membersOf(unbound(value)).map((one) =>
    one instanceof Unknown && one.real instanceof Obj ? closureIn(one.real) : unbound(one),
  );
  return found.find((one): one is Obj => one instanceof Obj && one.code !== undefined);
}

/** An object's fields and methods, with those that it inherits. */
export function membersIn(value: Value): Map<string, Field> {
  const members = new Map<string, Field>();
  for (const start of membersOf(value))
    for (let holder: Value = start; holder instanceof Obj && holder.kind !== 'accessor'; holder = holder.proto) {
      const methods =
        holder === start
          ? []
          : [...(holder.slots ?? [])].filter(([key, slot]) => key !== 'constructor' && closureIn(slot.value));
      for (const [key, field] of [...fieldsOf(holder), ...methods]) if (!members.has(key)) members.set(key, field);
    }
  return members;
}
