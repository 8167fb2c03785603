/** Notes the calls that a package makes of libraries, with their arguments as they were then. */
import type { Activation } from '../evaluate/activation.js';
import { fieldsOf, libraryValue, spreadInto } from '../evaluate/constants.js';
import type { Machine } from '../evaluate/machine.js';
import type { Onlooker } from '../evaluate/onlooker.js';
import { inputIn } from '../evaluate/unknowns.js';
import { Choice, isNullish, isPrimitive, membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Call, LibraryCall, Moment, Value } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import type { Site } from '../project/site.js';
import type { Term } from '../use.js';

/** A term whose unknown values have yet to be explained: that takes the whole evaluation. */
export type Sketch =
  | Extract<Term, { op: 'constant' | 'regex' | 'unknown' | 'callback' }>
  | { op: 'object'; fields: [string, Sketch][] }
  | { op: 'array'; items: Sketch[] }
  | { op: 'value'; value: Unknown };

export interface Recorded extends Moment {
  /** For a method of the language's own, the receiver stands here, and `method` names it. */
  callee: Unknown;
  method?: string;
  args: Sketch[];
  given: Call;
  atStartUp: boolean;
  /** It was made for what it does to its receiver. */
  isSetup: boolean;
}

/** Options lie near the top. Below this, or beyond this many fields, data is only input or not. */
const DEPTH = 4;
const BREADTH = 40;

export class Recorder implements Onlooker {
  readonly recorded: Recorded[] = [];
  /** The call that gave each value. */
  readonly makers = new Map<Unknown, Recorded>();
  /** The latest that gave one at each site: a summary hands out copies, which keep only their site. */
  readonly makersAt = new Map<Site | undefined, Recorded>();
  /** What frameworks have made for requests, each with its request. */
  readonly handed = new Map<Unknown, Activation>();

  calls(m: Machine, callee: Unknown, given: Call, run: () => Value): Value {
    if (!isOfLibrary(callee)) return run();
    const since = m.heap.tick();
    const call = this.note(m, callee, given);
    const result = run();
    call.isSetup ||= result === callee.parent;
    for (const one of membersOf(result)) {
      if (!(one instanceof Unknown) || one.born <= since) continue;
      this.makers.set(one, call);
      this.makersAt.set(given.site, call);
    }
    return result;
  }

  /** `text.replace(library.pattern, '')` */
  watches(m: Machine, call: LibraryCall): void {
    const text = inputIn(m, call.receiver, 'itself');
    if (text && call.args.some((arg) => arg instanceof Unknown && !arg.isInput && isOfLibrary(arg)))
      this.note(m, text, call).method = call.name;
  }

  hands(m: Machine, value: Unknown): void {
    if (m.heap.isInRequest) this.handed.set(value, m.heap.activation);
  }

  private note(m: Machine, callee: Unknown, given: Call): Recorded {
    const args = [...given.args, ...(given.tail === undefined ? [] : [given.tail])].map((arg) => sketchOf(m, arg));
    const call = { ...m.moment(), callee, args, given, atStartUp: !m.heap.isInRequest, isSetup: given.isUnused };
    this.recorded.push(call);
    return call;
  }
}

function isOfLibrary(value: Unknown): boolean {
  for (let one: Unknown | undefined = value; one; one = one.parent)
    if (one.origin.specifier ? one.origin.kind !== 'inert' : one.api?.module.includes('#')) return true;
  return false;
}

export function sketchOf(m: Machine, value: Value, depth = DEPTH): Sketch {
  if (isPrimitive(value)) return { op: 'constant', value };
  if (value instanceof Unknown) return { op: 'value', value: value.isCarrier ? value : (inputIn(m, value) ?? value) };
  if (value instanceof Choice) {
    const [only, another] = value.members.filter((one) => !isNullish(one));
    return another === undefined ? sketchOf(m, only, depth) : blurred(m, value);
  }
  if (!(value instanceof Obj)) return { op: 'constant', value: undefined };
  if (value.pattern) return { op: 'regex', source: value.pattern.source, flags: value.pattern.flags };
  if (value.kind === 'function') return { op: 'callback' };
  const base = libraryValue(value);
  if (base) return { op: 'value', value: base };
  const fields = [...fieldsOf(value)];
  const isListed =
    (value.kind === 'array' || (value.kind === 'object' && value.proto === undefined)) &&
    spreadInto(value).length === 0 &&
    fields.every(([key]) => key !== ELEMENT);
  if (!isListed || depth === 0 || fields.length > BREADTH) return blurred(m, value);
  const sketches = fields.map(([key, field]): [string, Sketch] => [key, sketchOf(m, field.value, depth - 1)]);
  return value.kind === 'array'
    ? { op: 'array', items: sketches.map(([, item]) => item) }
    : { op: 'object', fields: sketches };
}

function blurred(m: Machine, value: Obj | Choice): Sketch {
  const input = inputIn(m, value, 'data');
  return input ? { op: 'value', value: input } : { op: 'unknown' };
}
