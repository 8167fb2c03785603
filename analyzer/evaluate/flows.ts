/** Carries out the flows of a library function's rows at one call. */
import { ELEMENT, KEY } from '../ir.js';
import { flowsOf } from '../models/endpoint.js';
import type { Flow } from '../models/endpoint.js';
import type { EffectName } from '../models/row.js';
import { savedAt, saveAt } from './builtins/files.js';
import { subscribe } from './builtins/streams.js';
import { bound } from './builtins/functions.js';
import { mapChoice } from './choices.js';
import { anyItem, append, appendAll, arrayOf, forEachField } from './collections.js';
import { getAt, setAt, spread } from './computed.js';
import { isIndex, literalOf } from './constants.js';
import { basesAt } from './endpoints.js';
import { get, getPath, include, set } from './fields.js';
import type { Machine } from './machine.js';
import { requestValue } from './request.js';
import { isCallable, storedData } from './unknown-calls.js';
import { flowingFrom, inputIn } from './unknowns.js';
import {
  INERT,
  isArray,
  isInput,
  isNullish,
  isScalar,
  membersOf,
  Obj,
  SOME_NUMBER,
  SOME_TEXT,
  Unknown,
} from './values.js';
import type { LibraryCall, Value } from './values.js';

type Steps = readonly string[];

/** What each effect gives where that is sure; the others may give an object. */
const TYPES: Partial<Record<EffectName, 'string' | 'number'>> = {
  number: 'number',
  size: 'number',
  capped: 'number',
  stringified: 'string',
  replaced: 'string',
  joined: 'string',
  percentEncoded: 'string',
  pathJoined: 'string',
  pathResolved: 'string',
  pathNormalised: 'string',
};
/** These read the file at a path, which the same request may have written. */
const READS_A_FILE: readonly EffectName[] = ['fileRead', 'fileStreamed', 'fileMoved', 'opened', 'openedConfined'];

const callbackIn = (steps: Steps | string | undefined): number =>
  typeof steps === 'object' ? steps.findIndex((step) => step.startsWith('(')) : -1;

/** What a call makes of an operand. */
export function derived(m: Machine, call: LibraryCall, operand: Value, effect: EffectName): Value {
  const from = inputIn(m, READS_A_FILE.includes(effect) ? m.join(operand, savedAt(m, operand)) : operand);
  const type = TYPES[effect];
  if (!from) return type === 'number' ? SOME_NUMBER : type ? SOME_TEXT : m.unknown(INERT);
  const made = flowingFrom(m, [{ kind: 'effect', from, effect, call, operand }], type);
  made.call = call;
  return made;
}

/** Gives the call's result, or undefined if no flow leads there. */
export function applyFlows(m: Machine, call: LibraryCall): Value {
  const flows = call.rows.length === 1 ? flowsOf(call.rows[0] as never) : call.rows.flatMap(flowsOf);
  return flows.length === 0 ? call.result : new Application(m, call, flows).apply();
}

class Application {
  /** What each callback has given, by the steps that lead to it. */
  private readonly answers = new Map<string, Value>();

  constructor(
    private readonly m: Machine,
    private readonly call: LibraryCall,
    private readonly flows: readonly Flow[],
  ) {}

  apply(): Value {
    const { m, call, flows } = this;
    for (const flow of flows)
      if (flow.to && flow.to[0] !== 'result' && callbackIn(flow.to) < 0) this.writeOperand(flow, flow.to);
    call.result = this.provided(['result'], call.result);
    const callbacks = flows.flatMap(({ from, to, row }) =>
      [from, to].flatMap((steps) =>
        callbackIn(steps) < 0 ? [] : { steps: steps?.slice(0, callbackIn(steps)) as Steps, row },
      ),
    );
    for (const { steps, row } of callbacks) {
      if (!row.timing) this.answer(steps);
      else if (this.read(steps).some(isCallable)) m.later(row.timing, () => this.answer(steps));
    }
    const stream = flows.find(
      ({ from, row }) => row.timing && from?.[1] === ELEMENT && (from[0] === 'this' || from[0] === 'result'),
    );
    if (stream) subscribe(m, basesAt(call, stream.from?.[0] ?? '')[0], bound(m, call.callee, call.receiver, call.args));
    return call.result;
  }

  /** Calls the functions at an endpoint, once, with what the flows give them. */
  private answer(steps: Steps): Value {
    const { m, answers } = this;
    const name = steps.join('');
    if (answers.has(name)) return answers.get(name);
    answers.set(name, undefined);
    const results = this.read(steps)
      .filter(isCallable)
      .map((callback) => {
        const positions = this.flows.flatMap(({ to }) =>
          to && startsWith(to, steps) ? Number.parseInt(to[steps.length]?.slice(1) ?? '') : [],
        );
        const declared = membersOf(callback).map((one) => (one instanceof Obj ? (one.code?.ir.params.length ?? 0) : 0));
        const count = Math.max(0, ...declared, ...positions.map((position) => position + 1 || 0));
        const args = Array.from(
          { length: count },
          (_, index) => this.provided([...steps, `(${index})`]) ?? m.unknown(INERT),
        );
        return m.attempt(() => m.call(callback, args, this.provided([...steps, '(this)'])));
      });
    answers.set(name, m.join(...results));
    return answers.get(name);
  }

  /** The value that the library makes at an endpoint: the result, or a callback's argument. */
  private provided(place: Steps, result?: Value): Value {
    const { m } = this;
    const flows = this.flows.filter(({ to }) => to && startsWith(to, place));
    const whole = flows.flatMap((flow) => (flow.to?.length === place.length ? this.source(flow) : []));
    // A value of a type takes on the input that other flows bring to the same place.
    const typed =
      result ??
      (whole.length > 1
        ? whole.find((one, index) => typeof flows[index]?.from === 'string' && !isInput(one))
        : undefined);
    const parts = flows.filter(({ to = [] }) => to.length > place.length);
    if (typed instanceof Unknown) {
      const from = inputIn(m, m.join(...whole));
      if (from)
        Object.assign(typed, { isInput: true, isCarrier: false, inflows: [{ kind: 'same', from, guard: undefined }] });
    } else if (parts.length === 0) return this.joined(whole);
    const first = parts[0]?.to?.[place.length] ?? '';
    const made = typed ?? (first === ELEMENT || isIndex(first.slice(1)) ? arrayOf(m) : m.object());
    // The arguments themselves make a list whose length is known.
    if (first === ELEMENT && isArray(made) && parts.some(({ from }) => from?.length !== 1 || from[0] !== '*'))
      set(m, made, 'length', SOME_NUMBER);
    for (const flow of parts)
      for (const value of this.source(flow)) this.write(made, flow.to?.slice(place.length) ?? [], value);
    return typed ?? m.join(...whole, made);
  }

  /** Where one operand of several holds input, the others add nothing to what is known of the result. */
  private joined(values: Value[]): Value {
    const isFiller = (value: Value): boolean =>
      (value instanceof Unknown && !value.isInput && !value.api && value.born >= this.call.activation.start) ||
      value === SOME_TEXT ||
      value === SOME_NUMBER;
    const telling = values.filter((value) => !isFiller(value));
    const result = this.m.join(...(telling.length > 0 ? telling : values.slice(0, 1)));
    if (telling.length > 1 && result instanceof Unknown && !values.includes(result)) result.call = this.call;
    return result;
  }

  private source({ from, derives, row }: Flow): Value[] {
    const { m, call } = this;
    if (from === undefined) return [storedData(m, call)];
    if (typeof from === 'string') return [requestValue(m, from, call)];
    const values = this.read(from);
    const { effect = derives ? 'text' : undefined } = row;
    return effect
      ? values.map((value) => (derives || inputIn(m, value) ? derived(m, call, value, effect) : value))
      : values;
  }

  private read([base = '', ...steps]: Steps): Value[] {
    const at = callbackIn(steps);
    const start = at < 0 ? [...basesAt(this.call, base)] : [this.answer([base, ...steps.slice(0, at)])];
    return start
      .map((value) => steps.slice(at + 1).reduce((holder, step) => this.take(holder, step), value))
      .filter((value) => value !== undefined);
  }

  private take(holder: Value, step: string): Value {
    const { m } = this;
    if (isNullish(holder)) return undefined;
    if (step === ELEMENT) return anyItem(m, holder);
    if (step.startsWith('.')) return get(m, holder, step.slice(1));
    if (step === KEY) {
      const keys: Value[] = [];
      forEachField(m, holder, (_, key) => void keys.push(key), { isSilent: true, keysOnly: true });
      return m.join(...keys);
    }
    const key = this.call.args[Number.parseInt(step.slice(1))];
    if (key === undefined) return holder;
    const path = step.endsWith('.]') ? literalOf(key)?.match(/[^.[\]]+/g) : undefined;
    return path ? getPath(m, holder, path) : getAt(m, holder, key);
  }

  private writeOperand(flow: Flow, [base = '', ...steps]: Steps): void {
    for (const value of this.source(flow))
      for (const operand of basesAt(this.call, base))
        if (steps.length === 0) saveAt(this.m, operand, value);
        else this.write(operand, steps, value);
  }

  private write(holder: Value, [step = '', ...rest]: Steps, value: Value): void {
    const { m } = this;
    if (rest.length > 0) {
      const existing = step === ELEMENT ? undefined : this.take(holder, step);
      const inner = isNullish(existing)
        ? rest[0] === ELEMENT || isIndex(rest[0]?.slice(1) ?? '')
          ? arrayOf(m)
          : m.object()
        : existing;
      this.write(inner, rest, value);
      return inner === existing ? undefined : this.write(holder, [step], inner);
    }
    if (step.startsWith('[') && step !== ELEMENT)
      return setAt(m, holder, this.call.args[Number.parseInt(step.slice(1))], value);
    mapChoice(m.heap, holder, (one) => {
      if (!(one instanceof Obj || (one instanceof Unknown && !isScalar(one)))) return undefined;
      if (step === '...') return void (isArray(one) ? appendAll(m, one, value) : spread(m, one, value));
      if (step === ELEMENT && isArray(one)) return void append(m, one, value);
      const key = step.startsWith('.') ? step.slice(1) : step;
      // A field of ours, whose name starts with `$`, gathers all that it is given.
      const gathers =
        key === ELEMENT || key === KEY || (key.startsWith('$') && one.slots?.get(key)?.site !== undefined);
      return void (gathers ? include : set)(m, one, key, value);
    });
  }
}

const startsWith = (steps: Steps, start: Steps): boolean => start.every((step, index) => step === steps[index]);
