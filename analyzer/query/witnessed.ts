/** Puts what the search on concrete input has found in the terms of a stall: whose input, how large, and for how long. */
import type { Moment } from '../evaluate/values.js';
import { factsAt } from '../flow/guards.js';
import type { Input } from '../flow/inputs.js';
import { Path } from '../flow/path.js';
import { ELEMENT } from '../ir.js';
import type { Explored } from '../lifelines/exploration.js';
import { ITEMS, MAGNITUDE, TEXT } from '../models/traits.js';
import { stepAt } from '../project/site.js';
import type { ExportStep, Sample, Witness } from '../result.js';
import { dataOf, isAbsent, written } from '../samples.js';
import { HIGH_MS, MEDIUM_MS } from '../units.js';
import { isSpelled, positionsIn, textOf } from '../witness/attempt.js';
import type { Attempt, Position } from '../witness/attempt.js';
import { tryOut } from '../witness/index.js';
import type { Unsettled } from '../witness/index.js';
import { RequestEntry } from '../witness/requests.js';
import type { Found } from '../witness/witness.js';
import { directInput } from './detector.js';
import type { Stall } from './detector.js';
import type { Program } from './program.js';

/** A stall, but for the words that its rule has for it. */
export type Witnessed = Omit<Stall, 'problem' | 'advice' | 'cause'> & { kind: Found['kind']; cause: Input };

export interface Tried {
  witnessed: Witnessed[];
  unsettled: Unsettled[];
}

const DEGREES = ['', '', 'quadratic', 'cubic', 'quartic'];
const MOST_ALIKE = 6;
const LARGE_NUMBER = 1e6;

const isRepeated = (sample: Sample): boolean =>
  isSpelled(sample)
    ? sample.pieces.length > 1
    : 'items' in sample
      ? sample.repeats === true
      : sample.kind === 'record' && !!sample.more;

const numberIn = (sample: Sample): number =>
  Math.abs(Number(sample.kind === 'literal' ? sample.code : sample.kind === 'text' ? textOf(sample) : NaN));

function bytesOf({ parts }: Attempt, count: number): number {
  const sizes = Object.values(parts).map((sample) => {
    const data = dataOf(sample, count, () => 0);
    return Buffer.isBuffer(data) || typeof data === 'string' ? data.length : (JSON.stringify(data)?.length ?? 0);
  });
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** A caller who passes a large number asks for that much work. One that stands in data, and that the data belies, does not. */
function isAskedFor(found: Found): boolean {
  if (!found.attempt.entry.lifeline.export) return false;
  const positions = positionsIn(found.attempt);
  // No data holds a function, so an object that does is the caller's own work.
  if (positions.some(({ sample, path }) => sample.kind === 'callback' && path.length > 1)) return true;
  const large = positions.filter(({ sample }) => numberIn(sample) >= LARGE_NUMBER);
  return found.kind === 'counted' && large.some(({ path }) => !found.isOverrun || path.length === 1);
}

export function tryLoops(program: Program, explored: Explored): Tried {
  const { found, suspects, unsettled } = tryOut(
    explored,
    (one) => !isAskedFor(one) && !(one.kind === 'growing' && one.msAt(one.mostCopies) < MEDIUM_MS),
  );
  const endless = new Set(found.filter(({ kind }) => kind === 'endless').map(({ site }) => site));
  const witnessed = found.flatMap((one) => {
    const cause = causeOf(program, one);
    if (!cause || (one.kind !== 'endless' && endless.has(one.site))) return [];
    // The run has not seen what a schema refuses.
    const isValidated = suspects.get(cause.lifeline)?.some(isBehindASchema) === true;
    return { ...stallOf(one, cause), ...(isValidated && { atMost: 'low' as const }) };
  });
  return { witnessed, unsettled };
}

function isBehindASchema(moment: Moment): boolean {
  const moments = new Set([moment]);
  for (const { activation } of moments) for (const edge of activation.callers.slice(0, 1)) moments.add(edge);
  return [...moments].some(({ guard }) =>
    factsAt(guard)?.some(({ bounds }) => bounds.some(({ fields }) => fields.length > 0)),
  );
}

/** The part that matters most: what is repeated, or else the innermost that is there at all. */
function leadingPosition({ attempt }: Found): Position | undefined {
  const present = positionsIn(attempt).filter(({ sample }) => !isAbsent(sample));
  return (
    present.find(({ sample }) => isRepeated(sample)) ??
    present.findLast(({ sample }) => numberIn(sample) >= LARGE_NUMBER) ??
    present.at(-1)
  );
}

function causeOf(program: Program, found: Found): Input | undefined {
  const { entry } = found.attempt;
  const { lifeline } = entry;
  const [part = '', ...fields] = leadingPosition(found)?.path ?? Object.keys(found.attempt.parts).slice(0, 1);
  if (!(entry instanceof RequestEntry)) {
    const source = { part: 'argument' as const, path: [part.split('.')[1] ?? '0', ...fields] };
    const input = directInput(lifeline, program.sizes.argument, "the assumed size of a library's argument", source);
    // With no input at all, it has been called in a way that it never is.
    if (!leadingPosition(found)) return undefined;
    return { ...input, trace: () => [stepAt(lifeline.registration.site, "the caller's argument comes in here")] };
  }
  const source = entry.sources.get(part);
  const edge = (
    entry.handlings.findLast(({ edge }) => edge.site === lifeline.registration.site) ?? entry.handlings.at(-1)
  )?.edge;
  if (!source || !edge) return undefined;
  // A text is asked for where the code parses the part itself.
  const [input] = [fields, []].flatMap((inside) =>
    program.inputs(edge, source.value, TEXT | ITEMS | MAGNITUDE, Path.of([...source.keys, ...inside])),
  );
  return input && { ...input, lifeline };
}

function stallOf(found: Found, cause: Input): Witnessed {
  const { kind, site, attempt, around, isGuessed } = found;
  const related = around.map((outer) => ({ site: outer, note: 'it runs in each round of this' }));
  const common = {
    kind,
    site,
    cause,
    related,
    handler: 'event-loop' as const,
    doubt: Number(isGuessed),
    isProven: !isAskedFor(found),
  };
  if (found.kind === 'endless') return { ...common, ms: Infinity, growth: 'endless', witness: witnessOf(attempt, 1) };
  if (found.kind === 'counted') {
    if (found.madeAt) related.push({ site: found.madeAt, note: 'the client sets the size of this buffer' });
    return { ...common, ms: found.ms, growth: 'set by the client', witness: witnessOf(attempt, 1) };
  }
  const { degree, measured, mostCopies, alike } = found;
  for (const { site: other } of alike.slice(1, MOST_ALIKE))
    if (other && !around.includes(other)) related.push({ site: other, note: 'the work here grows in the same way' });
  // Numbered copies grow longer, so they are measured where there are many.
  const [few, many] = [4000, 5000].map((count) => bytesOf(attempt, count)) as [number, number];
  const copiesIn = (bytes: number): number =>
    Math.min(mostCopies, cause.maxCount, Math.max(0, bytes - bytesOf(attempt, 0)) / ((many - few) / 1000));
  const msAt = (bytes: number): number => found.msAt(copiesIn(Math.min(bytes, cause.bytes)));
  let shown = Math.floor(Math.min(copiesIn(cause.bytes), 2 ** 24));
  while (shown > 1 && found.msAt(shown / 2) >= 2 * HIGH_MS) shown = Math.ceil(shown / 2);
  const witness = {
    ...witnessOf(attempt, Number(shown.toPrecision(2))),
    measured: measured.map(({ count, steps }) => ({ bytes: bytesOf(attempt, count), steps })),
  };
  return {
    ...common,
    ms: msAt(Infinity),
    msAt,
    growth: typeof degree === 'number' ? (DEGREES[degree] ?? '') : degree,
    witness,
  };
}

function ofRequest(parts: Witness['parts'], count: number): Witness {
  const said = Object.entries(parts).map(([part, sample]) => `${part} = ${written(sample, count)}`);
  return { description: said.join('; ') || 'an empty request', parts };
}

/** The request in which each of those inputs is a text, with every second piece of it repeated `count` times. */
export function witnessAt(texts: { cause: Input; pieces: string[] }[], count: number): Witness | undefined {
  const put = (holder: Sample | undefined, [key, ...rest]: string[], leaf: Sample): Sample => {
    if (key === undefined) return leaf;
    if (key === ELEMENT) return { kind: 'list', items: [put(undefined, rest, leaf)] };
    const fields = holder?.kind === 'record' ? holder.fields : {};
    return { kind: 'record', fields: { ...fields, [key]: put(fields[key], rest, leaf) } };
  };
  const parts: Witness['parts'] = {};
  for (const { cause, pieces } of texts) {
    const { part, path, format } = cause.source;
    if (part === 'argument' || part === 'stored') return undefined;
    parts[part] = put(parts[part], format === 'raw' || format === 'text' ? [] : path, { kind: 'text', pieces });
  }
  return ofRequest(parts, count);
}

function witnessOf(attempt: Attempt, count: number): Witness {
  const parts = Object.fromEntries(Object.entries(attempt.parts).filter(([, sample]) => !isAbsent(sample)));
  const own = attempt.entry.lifeline.export?.steps;
  if (!own) return ofRequest(parts, count);
  const steps: ExportStep[] = attempt.isPrinted ? [...own, { get: 'toString' }, { invoke: 'call' }] : own;
  let [maker, receiver] = ['', ''];
  const description = steps.reduce((code, step, index) => {
    if ('get' in step) receiver = code;
    if ('get' in step)
      return /^[a-z_$][\w$]*$/i.test(step.get)
        ? `${code}.${step.get}`
        : `${code}[${written({ kind: 'text', pieces: [step.get] }, 1)}]`;
    const callee = step.invoke === 'new' ? `new ${code.includes('(') ? `(${code})` : code}` : code;
    if (step.invoke === 'new') maker ||= callee;
    const args: string[] = [];
    for (const [name, sample] of Object.entries(parts))
      if (name.startsWith(`${index}.`))
        args[Number(name.split('.')[1])] = written(sample, count, maker || `new (${receiver}.constructor)`);
    return `${callee}(${Array.from(args, (arg) => arg ?? 'undefined').join(', ')})`;
  }, 'exports');
  return { description, parts, steps };
}
