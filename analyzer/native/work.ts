/** Follows an export's arguments through the add-on, by name and without regard to order, to the loops that they bound. */
import type { Handler } from '../result.js';
import { readBody } from './body.js';
import type { Body, NativeCall } from './body.js';
import type { Definition, Definitions } from './definitions.js';
import { isSteadyIn, multiplies, runsUpTo } from './loops.js';
import type { Loop } from './loops.js';
import { isWithin } from './syntax.js';
import type { Span } from './syntax.js';
import {
  CONSTANT,
  NEVER_INPUT,
  QUEUES,
  QUICK_CALL,
  QUICK_NAMESPACE,
  STANDARD_LOOP,
  STARTS_A_THREAD,
  WORKER_CLASS,
} from './vocabulary.js';

export interface NativePlace {
  file: string;
  line: number;
}

type NativeLoop = NativePlace & Pick<Loop, 'coversAll'>;

/** What the input costs on one kind of thread. */
export interface Load {
  /** The deepest nest of loops over input that multiply each other, outermost first. */
  loops: NativeLoop[];
  recursion?: NativePlace;
  /** A function that is given input, and whose source was not found. */
  unread?: NativePlace & { name: string };
}

export type Work = Record<Handler, Load>;

/** What holds input as a function starts. */
interface Given {
  params: boolean[];
  /** The object's fields do. */
  fields: boolean;
  /** The class of the object, for virtual methods. */
  self?: string;
}

const MAX_CALL_DEPTH = 16;
const MAX_NAMESAKES = 6;

const idle = (): Work => ({ 'event-loop': { loops: [] }, 'worker-pool': { loops: [] } });

function add(total: Load, { loops, recursion, unread }: Load, around: NativeLoop[] = []): void {
  const nest = loops[0]?.coversAll ? [...around, ...loops] : loops;
  if (nest.length > total.loops.length) total.loops = nest;
  total.recursion ??= recursion;
  total.unread ??= unread;
}

export class WorkReader {
  private readonly bodies = new Map<Definition, Body>();
  private readonly summaries = new Map<Definition, Map<string, Work>>();
  private readonly stack: Definition[] = [];

  constructor(private readonly definitions: Definitions) {}

  /** The worst of the functions that an export may be, and the size above which all of them refuse input. */
  ofExport(callbacks: Definition[]): { work: Work; maxSize: number } {
    const work = idle();
    let maxSize = 0;
    for (const callback of callbacks) {
      const given = { params: callback.params.map(() => true), fields: false, self: callback.owner };
      this.merge(work, this.of(callback, given));
      const holdsInput = this.inputIn(callback, given);
      const limits = this.bodyOf(callback).refusals.filter(({ names }) => names.some(holdsInput));
      maxSize = Math.max(maxSize, limits.length > 0 ? Math.max(...limits.map(({ above }) => above)) : Infinity);
    }
    return { work, maxSize };
  }

  private of(definition: Definition, given: Given): Work {
    const known = this.summaries.get(definition) ?? new Map<string, Work>();
    this.summaries.set(definition, known);
    const key = JSON.stringify(given);
    let work = known.get(key);
    if (!work) {
      this.stack.push(definition);
      known.set(key, (work = this.read(definition, given)));
      this.stack.pop();
    }
    return work;
  }

  private read(definition: Definition, given: Given): Work {
    const { loops, calls } = this.bodyOf(definition);
    const holdsInput = this.inputIn(definition, given);
    const threads = calls.some(({ parts }) => /join$/.test(parts.at(-1) ?? ''))
      ? []
      : calls.filter(({ parts }) => STARTS_A_THREAD.test(parts.at(-1) ?? ''));
    const isHere = (span: Span): boolean => !threads.some((thread) => isWithin(thread, span));
    const placed = ({ line, coversAll }: Loop): NativeLoop => ({ file: definition.file, line, coversAll });

    const work = idle();
    const overInput: Loop[] = [];
    const around = (span: Span): Loop[] => overInput.filter((loop) => isWithin(loop, span));
    for (const loop of loops.filter(isHere)) {
      const outer = around(loop);
      if (!loop.bounds.some(holdsInput) && !outer.some((one) => runsUpTo(loop, one))) continue;
      overInput.push(loop);
      add(work['event-loop'], { loops: [...outer.filter((one) => multiplies(one, loop)), loop].map(placed) });
    }
    for (const call of calls.filter(isHere)) {
      const repeats = (loop: Loop): boolean =>
        call.args.some((names) => names.some(holdsInput) && isSteadyIn(loop, names));
      this.merge(work, this.ofCall(call, definition, given, holdsInput), around(call).filter(repeats).map(placed));
    }
    return work;
  }

  private ofCall(call: NativeCall, caller: Definition, given: Given, holdsInput: (name: string) => boolean): Work {
    const { definitions } = this;
    const name = call.parts.at(-1) ?? '';
    const place = { file: caller.file, line: call.line };
    const params = call.args.map((names) => names.some(holdsInput));
    const fields = call.receiver?.some(holdsInput) ?? (given.fields && !call.isNew);
    const work = idle();
    const here = work['event-loop'];

    const queued = QUEUES.get(name);
    if (queued !== undefined) return this.inPool(definitions.named(call.args[queued]?.at(-1) ?? ''), given.self, place);
    if (call.isNew && definitions.isClass(name)) return this.ofConstruction(name, params, place);
    if (!params.includes(true) && !fields && !(call.receiver && definitions.named(name).length > 0)) return work;

    const targets = this.targetsOf(call, caller, given);
    if (targets.length === 0 || targets.length > MAX_NAMESAKES || this.stack.length >= MAX_CALL_DEPTH) {
      const isQuick =
        call.isNew ||
        definitions.isMacro(name) ||
        (caller.isCallback && caller.params.includes(call.receiver?.[0] ?? '\0')) ||
        QUICK_CALL.test(name) ||
        call.parts.slice(0, -1).some((part) => QUICK_NAMESPACE.test(part));
      if (STANDARD_LOOP.test(name))
        here.loops = params.includes(true) && !call.receiver ? [{ ...place, coversAll: true }] : [];
      else if (!isQuick && (params.includes(true) || call.receiver?.some(holdsInput))) here.unread = { ...place, name };
      return work;
    }
    for (const target of targets)
      if (!this.stack.includes(target))
        this.merge(work, this.of(target, { params, fields: fields && !!target.owner, self: given.self }));
      else if (targets.length === 1 && !call.receiver && params.includes(true)) here.recursion = place;
    return work;
  }

  private targetsOf({ parts, receiver, args, isNew }: NativeCall, caller: Definition, { self }: Given): Definition[] {
    const [name = '', qualifier] = parts.toReversed();
    if (isNew || parts[0] === 'std') return [];
    const owner = qualifier ?? self ?? caller.owner;
    // `hasher->Update(text)` in the callback `Update` is another object's method.
    const own = (owner ? this.definitions.method(owner, name) : []).filter((one) => !receiver || one !== caller);
    if (own.length > 0) return own;
    if (
      (qualifier && QUICK_NAMESPACE.test(qualifier)) ||
      (receiver && QUICK_CALL.test(name) && (caller.isCallback || /^[a-z]/.test(name)))
    )
      return [];
    const namesakes = this.definitions
      .named(name)
      .filter(
        (one) =>
          (receiver ? one !== caller && !one.isCallback : true) &&
          !!receiver === this.definitions.isClass(one.owner ?? '\0'),
      );
    const fitting = namesakes.filter(({ params }) => params.length === args.length);
    return fitting.length > 0 ? fitting : namesakes;
  }

  private ofConstruction(className: string, params: boolean[], place: NativePlace): Work {
    const { definitions } = this;
    const lineage = definitions.lineage(className);
    const work = idle();
    for (const one of this.stack.length < MAX_CALL_DEPTH ? lineage : [])
      for (const constructor of definitions.method(one, one).filter((found) => !this.stack.includes(found)))
        this.merge(
          work,
          this.of(constructor, { params: one === className ? params : [], fields: false, self: className }),
        );
    if (lineage.some((one) => WORKER_CLASS.test(one)))
      this.merge(work, this.inPool(definitions.method(className, 'Execute'), className, place));
    return work;
  }

  /** A task gets its input through its object or a struct, all of which is taken to be input. */
  private inPool(tasks: Definition[], self: string | undefined, place: NativePlace): Work {
    const work = idle();
    const own = tasks.filter(({ owner }) => owner && self && this.definitions.lineage(self).includes(owner));
    for (const task of (own.length > 0 ? own : tasks).filter((one) => !this.stack.includes(one)))
      add(
        work['worker-pool'],
        this.of(task, { params: task.params.map(() => true), fields: !!task.owner, self })['event-loop'],
      );
    if (tasks.length === 0) work['worker-pool'].unread = { ...place, name: 'its task' };
    return work;
  }

  /** Loops around a call multiply what it does on this thread; each task that it queues is a vertex of its own. */
  private merge(total: Work, more: Work, around: NativeLoop[] = []): void {
    add(total['event-loop'], more['event-loop'], around);
    add(total['worker-pool'], more['worker-pool']);
  }

  private inputIn(definition: Definition, given: Given): (name: string) => boolean {
    const { moves, locals } = this.bodyOf(definition);
    const input = new Set(definition.params.filter((_, index) => given.params[index]));
    if (definition.isCallback && input.size > 0) input.add('argv');
    const isField = (name: string): boolean =>
      !locals.has(name) && !definition.params.includes(name) && !CONSTANT.test(name);
    const holds = (name: string): boolean =>
      !NEVER_INPUT.test(name) && (input.has(name) || (given.fields && isField(name)));
    for (let size = -1; size !== input.size;) {
      size = input.size;
      for (const { to, from } of moves)
        if (from.some(holds)) for (const name of to) if (locals.has(name) || !CONSTANT.test(name)) input.add(name);
    }
    return holds;
  }

  private bodyOf(definition: Definition): Body {
    let body = this.bodies.get(definition);
    if (!body) this.bodies.set(definition, (body = readBody(definition.node)));
    return body;
  }
}
