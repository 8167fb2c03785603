/** One input for one way into the code. */
import type { Meter, Spot } from '../concrete/meter.js';
import type { World } from '../concrete/world.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Site } from '../project/site.js';
import type { Sample } from '../result.js';
import type { Supply } from './supply.js';

/**
 * What a part of the input can be. `data` is what JSON can hold, `fields` a record of texts such as a query, and `any`
 * whatever a library's caller passes.
 */
export type Form = 'any' | 'data' | 'body' | 'fields' | 'text' | 'bytes';

/** A request's handlers, or a library's export. */
export interface Entry {
  readonly lifeline: Lifeline;
  readonly meter: Meter;
  /** Gives what to run in. Only with `isFresh` must nothing be left in it of earlier runs. */
  world(isFresh: boolean): World | undefined;
  run(world: World, supply: Supply): void;
  formOf(part: string): Form;
  /** For an export: the first argument of its last call, and of its first. One of them is likely to be the data. */
  readonly mainPart?: string;
  readonly firstPart?: string;
  /** Entries that share it make the same first call. */
  readonly family?: string;
  /** Its share of each suspect that it leads to. */
  readonly shares?: ReadonlyMap<Site, number>;
}

export interface Attempt {
  entry: Entry;
  /** Parts and fields are added as the code asks for them. */
  parts: Record<string, Sample>;
  guesses: Map<Spot, boolean>;
  /** Its last run was halted while it printed what an export gave. */
  isPrinted?: boolean;
  /** Its last run came to its end, with nothing thrown. */
  isAccepted?: boolean;
}

/** Where a sample stands in an attempt. */
export interface Position {
  sample: Sample;
  form: Form;
  /** The part, and then the fields down to it. */
  path: string[];
  replace(by: Sample): void;
}

export const ABSENT: Sample = { kind: 'literal', code: 'undefined' };

export const formInside = (form: Form): Form => (form === 'fields' ? 'text' : form === 'any' ? 'any' : 'data');

const copiedFields = (fields: Record<string, Sample>): Record<string, Sample> =>
  Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, copied(field)]));

export function copied(sample: Sample): Sample {
  if (sample.kind === 'record') return { ...sample, fields: copiedFields(sample.fields) };
  return 'items' in sample ? { ...sample, items: sample.items.map(copied) } : { ...sample };
}

export const copyOf = ({ entry, parts, guesses }: Attempt): Attempt => ({
  entry,
  parts: copiedFields(parts),
  guesses: new Map(guesses),
});

/** The same first call, and then another entry's. */
export function movedTo(entry: Entry, attempt: Attempt): Attempt {
  const { parts, guesses } = copyOf(attempt);
  const step = entry.firstPart?.replace(/\d+$/, '') ?? '';
  return { entry, guesses, parts: Object.fromEntries(Object.entries(parts).filter(([name]) => name.startsWith(step))) };
}

/** Outer ones first. A copy of an attempt has the same in the same order. */
export function positionsIn({ entry, parts }: Attempt): Position[] {
  const within = (holder: Record<string, Sample> | Sample[], path: string[], form?: Form): Position[] =>
    Object.entries(holder).map(([key, sample]) => ({
      sample,
      form: form ?? entry.formOf(key),
      path: [...path, Array.isArray(holder) ? '[]' : key],
      replace: (by) => void Object.assign(holder, { [key]: by }),
    }));
  const all = within(parts, []);
  for (const { sample, path, form } of all)
    if (sample.kind === 'record') all.push(...within(sample.fields, path, formInside(form)));
    else if ('items' in sample)
      all.push(...within(sample.items, path, sample.kind === 'json' ? 'data' : formInside(form)));
  return all;
}

export function changed(attempt: Attempt, index: number, by: Sample): Attempt {
  const copy = copyOf(attempt);
  positionsIn(copy)[index]?.replace(by);
  return copy;
}

export const isSpelled = (sample: Sample): sample is Sample & { kind: 'text' | 'bytes' } => 'pieces' in sample;

export const textOf = ({ pieces }: { pieces: string[] }): string => pieces.join('');

export const spelled = (kind: 'text' | 'bytes', text: string): Sample => ({
  kind,
  pieces: [kind === 'bytes' ? Buffer.from(text, 'latin1').toString('latin1') : text],
});

export const literal = (value: number | boolean | null | undefined): Sample => ({
  kind: 'literal',
  code: String(value),
});
