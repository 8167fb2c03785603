/**
 * Recursion that input or a setting drives. The inner call gives a placeholder at once, and is made when the outer one
 * is over. After a few rounds that is a general run, whose own inner call fits its summary. This closes the circle: the
 * fixed point is a cycle in the graph of values, and the search goes round it.
 */
import type { Site } from '../project/site.js';
import type { Code } from './code.js';
import { holdsInput } from './collections.js';
import type { Frame } from './frame.js';
import { enter } from './invoke.js';
import type { Machine } from './machine.js';
import { repeat } from './repeat.js';
import { summarise } from './summaries.js';
import { inputIn } from './unknowns.js';
import { INERT, isInput, isPrimitive, membersOf, Obj, SOME_NUMBER, SOME_TEXT, Unknown } from './values.js';
import type { Call, Moment, Value } from './values.js';

/** Past this much of the host's stack, a call waits until the stack is empty. */
export const DEEPEST = 800;
/** Recursion on constants is followed this far, and is then taken as if it were on unknown values. */
const CONCRETE_LEVELS = 48;
/** In one recursion, each call is made this often as it is. After that it is a general one, or at start-up is left out. */
const ROUNDS = 2;
/** A stand-in has no general runs. It only moves values about, so further rounds than these would show nothing new. */
const ROUNDS_OF_A_STAND_IN = 6;

/** The running call that this one has to wait for, if any. */
export function outerCallOf(m: Machine, closure: Obj, call: Call): Frame | undefined {
  const { active } = closure.code as Code;
  let outer = active.at(-1);
  if (m.depth > DEEPEST) for (outer = m.frame; outer.caller;) outer = outer.caller;
  else if (!outer || (active.length < CONCRETE_LEVELS && isSure(m, outer)) || makesProgress(active, closure, call))
    return undefined;
  return outer;
}

/** Whether the call is sure to be made. Start-up takes that from the outer call alone, so as to miss no route. */
const isSure = (m: Machine, outer: Frame): boolean =>
  outer.undecided === 0 &&
  !(m.heap.isInRequest && framesInside(m.frame, outer).some(({ undecided, keep }) => undecided > 0 || keep));

export function postpone(m: Machine, outer: Frame, closure: Obj, call: Call, moment: Moment): Unknown {
  const { request } = m;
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
  if (framesInside(m.frame, outer).some(({ keep }) => keep)) readAll(m, [closure, call.receiver, ...args]);
  (outer.postponed ??= []).push({
    result,
    work() {
      let value: Value;
      const { extent, measure = 0 } = moment.loops ?? {};
      const { recursions = new Map<Site, number>() } = m.frame;
      const rounds = isRecursive ? (recursions.get(call.site) ?? 0) : 0;
      const canBeGeneral = m.heap.isInRequest && !closure.code?.module.isStandIn;
      if (rounds >= (m.heap.isInRequest ? ROUNDS_OF_A_STAND_IN : ROUNDS) && !canBeGeneral) return undefined;
      recursions.set(call.site, rounds + 1);
      [m.site, m.request] = [call.site, request];
      const isGeneral = rounds >= ROUNDS || m.isTired || outer.keep !== undefined;
      const round = (): undefined =>
        void (value = enter(m, closure, again, moment, { postponed: isGeneral ? 'general' : 'exact' }));
      if (isGeneral || !m.heap.isInRequest) m.maybe(round);
      else repeat(m, { extent, measure, isSilent: true }, round);
      return value;
    },
  });
  return result;
}

function framesInside(inner: Frame, outer: Frame): Frame[] {
  const frames: Frame[] = [];
  for (let frame: Frame | undefined = inner; frame && frame !== outer; frame = frame.caller) frames.push(frame);
  return frames;
}

/** A general summary is made before the call is, and has to bind all that the call may come to read. */
function readAll({ heap }: Machine, values: Value[]): void {
  const open = new Set(values.flatMap(membersOf));
  for (const one of open) {
    if (!(one instanceof Obj || one instanceof Unknown) || heap.isFrozen(one)) continue;
    const captures = one instanceof Obj ? (one.captures ?? []).filter((slot) => !heap.isFrozen(slot)) : [];
    for (const slot of [...(one.slots?.values() ?? []), ...captures])
      for (const member of membersOf(heap.read(slot))) open.add(member);
  }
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
  const { request } = m;
  if (frame.closure) summarise(m, frame, result, Infinity);
  heap.isDead = false;
  if (frame.closure) frame.recursions ??= new Map();
  for (const { work, result: placeholder } of frame.postponed ?? []) {
    heap.guard = undefined;
    const from = inputIn(m, work());
    m.request = request;
    if (from) placeholder.inflows = [{ kind: 'same', from, guard: undefined }];
  }
  frame.postponed = undefined;
  [heap.isDead, heap.guard] = [isDead, guard];
}
