/**
 * Recursion that input or a setting drives. The inner call gives a placeholder at once, and is made when the outer one
 * is over. It then mostly fits the outer one's summary, which closes the circle: the fixed point is a cycle in the
 * graph of values, and the search goes round it.
 */
import type { Site } from '../project/site.js';
import type { Code } from './code.js';
import { holdsInput } from './collections.js';
import { recallLoosely } from './fitting.js';
import type { Frame } from './frame.js';
import { enter } from './invoke.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { repeat } from './repeat.js';
import { forceSummary } from './summaries.js';
import { inputIn } from './unknowns.js';
import { INERT, isInput, isPrimitive, membersOf, Obj, SOME_NUMBER, SOME_TEXT, Unknown } from './values.js';
import type { Call, Moment, Value } from './values.js';

/** Past this much of the host's stack, a call waits until the stack is empty. */
export const DEEPEST = 800;
/** Recursion on constants is followed this far, and is then taken as if it were on unknown values. */
const CONCRETE_LEVELS = 48;
/** In one recursion, each call is made this often. After that it is taken to fit the outer call's summary, or if its operands are new to that, after three times as many. */
const ROUNDS = 2;

export function postponeIfRecursive(m: Machine, closure: Obj, call: Call, moment: Moment): Unknown | undefined {
  const { active } = closure.code as Code;
  let outer = active.at(-1);
  if (m.depth > DEEPEST) for (outer = m.frame; outer.caller;) outer = outer.caller;
  else if (!outer || (active.length < CONCRETE_LEVELS && outer.undecided === 0) || makesProgress(active, closure, call))
    return undefined;

  const { call: earlier } = outer;
  const isRecursive = outer.code === closure.code && m.depth <= DEEPEST;
  const args = isRecursive ? call.args.map((arg, index) => widened(m, arg, earlier.args[index])) : call.args;
  const result = m.unknown(INERT);
  result.isCyclic = true;
  result.isInput = [...args, call.receiver].some((value) => holdsInput(m, value));
  if (args.some(isInput)) m.seen.recursions.push({ ...moment, args });
  const { activation } = m.heap;
  if (outer.activation.start < (activation.waitsFor?.start ?? Infinity)) activation.waitsFor = outer.activation;
  const again = { ...call, args };
  // Recursion on what start-up cannot know tells nothing that its first round has not.
  if (isRecursive && !m.heap.isInRequest && !outer.code.buildsServer) return result;
  (outer.postponed ??= []).push({
    result,
    work(summary) {
      let value: Value;
      const { extent, measure = 0 } = moment.loops ?? {};
      const { recursions = new Map<Site, number>() } = m.frame;
      const rounds = recursions.get(call.site) ?? 0;
      const isLast = isRecursive && rounds >= ROUNDS;
      recursions.set(call.site, rounds + 1);
      m.site = call.site;
      repeat(m, { extent, measure, isSilent: true }, () => {
        const fitted =
          isLast && summary ? recallLoosely(m, summary, closure, again, moment, rounds >= 3 * ROUNDS) : DECLINED;
        value = fitted === DECLINED ? enter(m, closure, again, moment) : fitted;
        return undefined;
      });
      return value;
    },
  });
  return result;
}

/** Whether the call goes on to something that was there before the recursion began, of which there is only so much. */
function makesProgress(active: readonly Frame[], closure: Obj, call: Call): boolean {
  const since = active[0]?.activation.start ?? 0;
  const operands = (callee: Value, { receiver, args }: Call): Value[] => [callee, receiver, ...args];
  const earlier = active.map((frame) => operands(frame.closure, frame.call));
  return operands(closure, call).some((value, index) => {
    const before = earlier.map((list) => list[index]);
    if (typeof value === 'string')
      return active.length < CONCRETE_LEVELS && before.every((one) => typeof one !== 'string' || !value.includes(one));
    if (!(value instanceof Obj) || before.some((one) => membersOf(one).includes(value))) return false;
    return (
      value.born < since ||
      (value.code !== undefined && before.every((one) => !(one instanceof Obj) || one.code !== value.code))
    );
  });
}

function widened(m: Machine, value: Value, earlier: Value): Value {
  if (value === earlier) return value;
  const general = membersOf(value).map((one) => {
    const isText = typeof one === 'string' || (one instanceof Unknown && one.text !== undefined && !one.isInput);
    return isText ? SOME_TEXT : isPrimitive(one) && typeof one === 'number' ? SOME_NUMBER : one;
  });
  return general.some((one, index) => one !== membersOf(value)[index]) ? m.join(...general) : value;
}

export function makePostponedCalls(m: Machine, frame: Frame, result: Value): void {
  const { heap } = m;
  const { isDead, guard } = heap;
  const summary = frame.closure && forceSummary(m, frame, result);
  heap.isDead = false;
  if (frame.closure) frame.recursions ??= new Map();
  for (const { work, result: placeholder } of frame.postponed ?? []) {
    heap.guard = undefined;
    const from = inputIn(m, work(summary));
    if (from) placeholder.inflows = [{ kind: 'same', from, guard: undefined }];
  }
  frame.postponed = undefined;
  [heap.isDead, heap.guard] = [isDead, guard];
}
