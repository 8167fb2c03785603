/** Prices a call of an add-on by what its source shows, or says what is unknown. */
import { basename } from 'node:path';
import { BUILT_IN_MEMBERS, isCallable, isUsedAsPromise } from '../../analyzer/query/index.js';
import type { Stall } from '../../analyzer/query/index.js';
import type { NativeExport } from '../../analyzer/native/addon.js';
import type { Load, NativePlace } from '../../analyzer/native/work.js';
import type { Handler, Step } from '../../analyzer/result.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import type { AddonCall } from './calls.js';

/** One turn of a compiled loop with a small body. */
const STEP_MS = 1e-6;
/** Input this small is harmless to loops whose depth is known, whatever their bodies do. */
const SMALL = 1024;

const GROWTHS = ['constant', 'at least linear', 'quadratic', 'cubic'];
const NOMINAL = { ms: MEDIUM_MS, heldUntil: 'the add-on is done' };

const WHY_UNKNOWN = {
  rust: 'is written in Rust, which is not read',
  prebuilt: 'comes with no C or C++ source',
  unlisted: 'has source in which that export was not found',
};

const ADVICE: Record<Handler, string> = {
  'event-loop': "Limit the input before this call, or use the add-on's asynchronous form or a worker thread.",
  'worker-pool': 'Limit the input before this call, and how many such tasks run at once.',
};

export function stallOf(given: AddonCall, found: NativeExport): Stall | undefined {
  const { call, callee, cause } = given;
  const name = `\`${callee.name || call.name}\``;
  if (found.kind === 'read') return fromSource(given, found, name);
  // What an add-on returns is mostly plain data, whose methods are the language's.
  if (callee.owner !== undefined && (found.kind === 'unlisted' || BUILT_IN_MEMBERS.has(callee.name))) return undefined;
  const handler = looksAsynchronous(given) ? 'worker-pool' : 'event-loop';
  const thread = handler === 'worker-pool' ? 'really leaves the event loop' : 'runs on the event loop, as it seems to';
  return {
    site: call.site,
    cause,
    handler,
    ...NOMINAL,
    ...(cause.bytes <= SMALL && { atMost: 'low' }),
    growth: 'unknown',
    problem: `the add-on behind ${name} ${WHY_UNKNOWN[found.kind]}, so it is unknown how its time grows with its input, and whether it ${thread}`,
    advice: ADVICE[handler],
    doubt: Number(cause.doubt === 0),
  };
}

const sizeOf = ({ cause, isNumber }: AddonCall): number => (isNumber ? cause.maxValue : cause.bytes);

function looksAsynchronous({ call, callee }: AddonCall): boolean {
  const isPromise = isUsedAsPromise(call.site);
  const takesCallback = isCallable(call.args.at(-1));
  return (
    !/sync$/i.test(callee.name.replace(/async$/i, '')) && (isPromise || takesCallback || /async$/i.test(callee.name))
  );
}

/** Code that cannot be read outweighs one loop, which may only be copying the input for it. */
const weightOf = ({ loops, recursion, unread }: Load): number => Math.max(loops.length, recursion || unread ? 1.5 : 0);

function fromSource(
  given: AddonCall,
  { at, work, maxSize }: Extract<NativeExport, { kind: 'read' }>,
  name: string,
): Stall {
  const [onLoop, inPool] = [weightOf(work['event-loop']), weightOf(work['worker-pool'])];
  const handler = inPool > 0 && (inPool >= onLoop || onLoop < 2) ? 'worker-pool' : 'event-loop';
  const { loops, recursion, unread } = work[handler];
  const degree = loops.length;
  const related = [
    stepAt(at, `${name} is defined here`),
    ...loops.map((loop, depth) => stepAt(loop, depth === 0 ? 'loops over the input' : 'and again, within that loop')),
    ...(recursion ? [stepAt(recursion, 'recurses on the input')] : []),
    ...(unread && degree < 2 ? [stepAt(unread, `hands the input to ${unread.name}, whose source was not read`)] : []),
  ];
  const common = { site: given.call.site, cause: given.cause, handler, related, advice: ADVICE[handler] } as const;
  const size = given.isNumber ? sizeOf(given) : Math.min(sizeOf(given), maxSize);
  const subject = `the add-on's ${name}`;

  if (recursion && degree < 2)
    return {
      ...common,
      ...NOMINAL,
      growth: 'unknown',
      problem: `${subject} recurses on its input (${where(recursion)})`,
    };
  if (unread && degree === 0) {
    const problem = `${subject} hands its input to ${unread.name} (${where(unread)}), whose source was not read and whose cost is unknown`;
    return {
      ...common,
      ...NOMINAL,
      growth: 'unknown',
      problem,
      ...(size <= SMALL && !given.isNumber && { atMost: 'low' }),
    };
  }
  const [outermost] = loops;
  if (!outermost) return { ...common, ms: 0, growth: 'constant', problem: `${subject} has no loop over its input` };

  // Nested loops mostly cover a triangle.
  const msAt = (count: number): number => (STEP_MS * Math.min(count, size) ** degree) / degree;
  const how = degree === 1 ? 'loops over its input' : `loops over its input, ${degree} loops deep`;
  const stall = {
    ...common,
    growth: GROWTHS[degree] ?? `of degree ${degree}`,
    problem: `${subject} ${how} (${where(outermost)})`,
  };
  // The bodies' cost is a guess, so the arithmetic only ever raises a finding, or clears input that is small.
  if (size > SMALL && (msAt(size) < MEDIUM_MS || given.isNumber)) return { ...stall, ...NOMINAL };
  return { ...stall, ms: msAt(size), msAt: given.isNumber ? undefined : msAt };
}

const where = ({ file, line }: NativePlace): string => `${basename(file)}:${line}`;

const stepAt = ({ file, line }: NativePlace, note: string): Step => ({
  file,
  line,
  column: 1,
  endLine: line,
  endColumn: 2,
  note,
});
