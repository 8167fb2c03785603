/**
 * Notes the functions that are given input, and keeps that question cheap. A parser calls the same few functions on
 * ever new pieces of its input, and after a run or two another shows no new callee. It is then taken to pass its input on.
 */
import type { Activation } from '../evaluate/activation.js';
import type { Code } from '../evaluate/code.js';
import { isHeavy } from '../evaluate/effort.js';
import { holdsBehaviour } from '../evaluate/folding.js';
import { OutOfSteps } from '../evaluate/machine.js';
import type { Machine } from '../evaluate/machine.js';
import type { Onlooker } from '../evaluate/onlooker.js';
import { flowingFrom, inputIn } from '../evaluate/unknowns.js';
import { membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Call, Single, Value } from '../evaluate/values.js';

/** How often a function is run for calls that are alike: one that gives data, and one that gives objects with methods. */
const RUNS = { data: 1, behaviour: 6 };
/** A function that takes no more steps than this is always run. */
const CHEAP = 40;
/** For a function's own work on data, without that of its callees. */
const STEPS_FOR_A_CALL = 8000;
/** For a call at the top of a file, with its callees: it may build a whole library. */
const STEPS_FOR_SETTING_UP = 300_000;
/** Once a function has had this many kinds of call, those that differ only in constants are alike. */
const EXACT_KINDS = 8;
/** A longer constant is data, and no option or name. */
const LONGEST_NAME = 30;

interface Runs {
  count: number;
  /** Infinity until one has ended. */
  steps: number;
  gives: keyof typeof RUNS;
}

export class Entries implements Onlooker {
  readonly withInput = new Set<Activation>();
  /** The functions that were running when this question, or one of its calls, ran out of steps. The innermost come first. */
  readonly unfinished = new Map<Code, Obj>();
  /** The functions that have been run on input to their end, in this question. */
  explored = new Set<Code>();
  /** The unfinished ones that had steps of their own, and are not tried again. */
  private readonly abandoned = new Set<Code | undefined>();
  /** While set, no call leaves a summary: one that compiles a regex must do so again for the next to ask. */
  isForgetful = false;
  /** The steps past which a request, and start-up, are given up. */
  givesUpAt = Infinity;
  startsUntil = Infinity;
  private readonly runs = new Map<Code, Map<string, Runs>>();
  /** The calls whose summaries lack what an earlier run has stood in for. */
  private partial: Activation[] = [];

  beginQuestion(): void {
    // How much work a function has been decides how it is followed, and must not depend on what else was asked.
    for (const code of this.runs.keys()) Object.assign(code, { ownSteps: 0, requestRuns: 0, variants: undefined });
    this.runs.clear();
    this.unfinished.clear();
    this.explored = new Set();
    this.abandoned.clear();
    for (const activation of this.partial) activation.isStale = true;
    this.partial = [];
  }

  enters(m: Machine, { args, tail }: Call): void {
    if (this.isForgetful) m.markImpure();
    else if (m.heap.isInRequest && [...args, tail].some((arg) => holds(arg, isWritten)))
      this.withInput.add(m.heap.activation);
  }

  invokes(m: Machine, closure: Obj, call: Call, enter: () => Value): Value {
    const code = closure.code as Code;
    const run = (): Value => {
      try {
        const result = enter();
        if (m.heap.isInRequest && m.seen.undecided.has(code.site)) this.unfinished.set(code, closure);
        return result;
      } catch (error) {
        if (m.heap.isInRequest) this.unfinished.set(code, closure);
        throw error;
      }
    };
    if (!m.heap.isInRequest) {
      const isOutermost = m.stepLimit - m.steps > STEPS_FOR_SETTING_UP;
      return isOutermost ? this.withOwnSteps(m, STEPS_FOR_SETTING_UP, closure, call, run) : run();
    }
    const hasData = call.args.some((arg) => holds(arg, isData));
    const known = this.runs.get(code) ?? new Map<string, Runs>();
    const isExact = known.size < EXACT_KINDS && !(hasData && (code.active.length > 0 || isHeavy(code)));
    const key = [closure, call.receiver, ...call.args].map((operand) => likenessOf(m, operand, isExact)).join();
    const runs = known.get(key) ?? { count: 0, steps: Infinity, gives: 'data' };
    this.runs.set(code, known.set(key, runs));
    const gives = call.newTarget === undefined ? runs.gives : 'behaviour';
    if (this.abandoned.has(code) && hasData) return this.passedOn(m, call);
    if (runs.count >= RUNS[gives] && runs.steps > CHEAP) return this.passedOn(m, call);
    const [before, isFirst] = [m.steps, runs.count++ === 0];
    const result =
      hasData && call.args.every(isInert) ? this.withOwnSteps(m, STEPS_FOR_A_CALL, closure, call, run) : run();
    if (hasData && !this.unfinished.has(code)) this.explored.add(code);
    runs.steps = Math.max(isFirst ? 0 : runs.steps, m.steps - before);
    if (membersOf(result).some((one) => holdsBehaviour(one, 2))) runs.gives = 'behaviour';
    return result;
  }

  /** So that one parser which needs too many leaves a gap in its own package, and not in all that follows it. */
  private withOwnSteps(m: Machine, allowed: number, closure: Obj, call: Call, run: () => Value): Value {
    const { steps, heap } = m;
    const fork = heap.fork();
    let result: Value;
    const isDone = m.within(allowed, () => void (result = run()));
    if (m.steps > (heap.isInRequest ? this.givesUpAt : this.startsUntil)) throw new OutOfSteps();
    m.stepLimit += m.steps - steps;
    if (isDone) return result;
    heap.rewind(fork);
    m.site = call.site;
    this.abandoned.add(closure.code);
    return this.passedOn(m, call);
  }

  private passedOn(m: Machine, { args }: Call): Value {
    for (let frame: Machine['frame'] | undefined = m.frame; frame; frame = frame.caller)
      this.partial.push(frame.activation);
    const inputs = args.flatMap((arg) => inputIn(m, arg, 'data') ?? []).filter(({ isCarrier }) => !isCarrier);
    return flowingFrom(
      m,
      inputs.map((from) => ({ kind: 'same', from, guard: undefined })),
    );
  }
}

const isWritten = (one: Unknown): boolean => one.isInput && one.type !== 'boolean' && one.type !== 'number';
const isData = (one: Unknown): boolean => one.isInput && !one.isCarrier;

/** It is neither a request nor a way to go on with one. */
const isInert = (value: Value): boolean =>
  membersOf(value).every(
    (one) => !(one instanceof Unknown ? one.isCarrier : one instanceof Obj && (one.code ?? one.proto)),
  ) && !holds(value, (one) => one.isCarrier);

/** It looks without reading, since a read would become part of the call's summary. */
function holds(value: Value, isWanted: (one: Unknown) => boolean, depth = 2): boolean {
  return membersOf(value).some((one) => {
    if (one instanceof Unknown) return isWanted(one);
    if (!(one instanceof Obj) || depth === 0 || one.kind === 'function' || (one.slots?.size ?? 0) === 0) return false;
    for (const slot of one.slots?.values() ?? []) if (holds(slot.value, isWanted, depth - 1)) return true;
    return false;
  });
}

/** All of a value that can lead a call to other functions. Unless `isExact`, constants are left out. */
function likenessOf(m: Machine, value: Value, isExact: boolean, depth = 1): string {
  const describe = (one: Single): string => {
    if (one instanceof Unknown) return one.isInput ? (one.isCarrier ? '!' : '?') : '';
    if (!(one instanceof Obj)) return isExact && String(one).length <= LONGEST_NAME ? String(one) : '';
    if (m.heap.isFrozen(one)) return `#${one.born}`;
    const kind = one.pattern?.source ?? one.code?.site.functionId ?? (one.proto instanceof Obj ? one.proto.born : '');
    const inner = depth > 0 && one.captures ? one.captures.map((slot) => likenessOf(m, slot.value, isExact, 0)) : [];
    return `${kind}${inner.join('')}${holds(one, isData) ? '?' : ''}`;
  };
  return [...new Set(membersOf(value).map(describe))].sort().join('');
}
