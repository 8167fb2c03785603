import { inspect } from 'node:util';

/** One option: its default, and what it takes. */
export interface Option<T> {
  fallback: T;
  /** Completes "… must be". */
  expected: string;
  accepts(value: unknown): boolean;
}

export type OptionTable<Settled> = { [Name in keyof Settled]: Option<Settled[Name]> };

/** Node runs a timer at once if it is set for longer. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Fills in the defaults. A wrong option throws a TypeError that names it. */
export function settle<Settled>(owner: string, table: OptionTable<Settled>, given: unknown = {}): Settled {
  if (!isRecord(given)) throw new TypeError(`${owner}: the options must be an object, not ${show(given)}`);
  const options = Object.entries<Option<unknown>>(table);
  const stranger = Object.keys(given).find((name) => !Object.hasOwn(table, name));
  if (stranger !== undefined) {
    throw new TypeError(`${owner}: there is no option "${stranger}"; there are ${Object.keys(table).join(', ')}`);
  }
  const settled = options.map(([name, { fallback, expected, accepts }]) => {
    const value = given[name];
    if (value === undefined) return [name, fallback];
    if (!accepts(value)) throw new TypeError(`${owner}: ${name} must be ${expected}, not ${show(value)}`);
    return [name, value];
  });
  return Object.fromEntries(settled) as Settled;
}

export function requireOrder<Name extends string>(
  owner: string,
  settled: Record<Name, number>,
  [lower, upper]: [Name, Name],
): void {
  if (settled[lower] <= settled[upper]) return;
  throw new TypeError(`${owner}: ${lower} (${settled[lower]}) must not be above ${upper} (${settled[upper]})`);
}

export const number = (fallback: number, least: number, most: number): Option<number> => ({
  fallback,
  expected: `a number from ${least} to ${most}`,
  accepts: (value) => typeof value === 'number' && value >= least && value <= most,
});

export const whole = (fallback: number, least: number, most = LONGEST_TIMER_MS): Option<number> => ({
  fallback,
  expected: `a whole number from ${least} to ${most}`,
  accepts: (value) => Number.isInteger(value) && number(fallback, least, most).accepts(value),
});

export const strings = (expected: string, accepts: (item: string) => boolean = () => true): Option<string[]> => ({
  fallback: [],
  expected: `an array of ${expected}`,
  accepts: (value) => Array.isArray(value) && value.every((item) => typeof item === 'string' && accepts(item)),
});

/** An object literal, or what JSON makes of one. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export const show = (value: unknown): string =>
  inspect(value, { depth: typeof value === 'object' && !Array.isArray(value) ? -1 : 0, breakLength: Infinity });
