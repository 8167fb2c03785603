/** Uses a package's exports as its callers would: calls each function with input, then what that returns. */
import type { Code, Module } from '../evaluate/code.js';
import { fieldAt, isVisible } from '../evaluate/constants.js';
import { get } from '../evaluate/fields.js';
import { holdsBehaviour } from '../evaluate/folding.js';
import { invoke } from '../evaluate/invoke.js';
import type { Machine } from '../evaluate/machine.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { flowingFrom } from '../evaluate/unknowns.js';
import { ABSENT, membersOf, Obj, SYMBOL, Unknown } from '../evaluate/values.js';
import type { Pattern, Single, Value } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import { ELEMENT } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Site } from '../project/site.js';
import type { ExportStep } from '../result.js';
import { classOf, isHandler } from './adoption.js';
import { InnerFunctions } from './inner-functions.js';
import type { Lifeline } from './lifeline.js';
import type { Requests } from './requests.js';

/** Given to a function that reads `arguments` or has a rest parameter. */
const SPARE_ARGUMENTS = 3;

/** A function is a part of the server if start-up has run it, for this many steps on average. */
const LONG_RUN = 100;

const PRIVATE_NAME = /^(?:#|_(?!(?:transform|write)$)|(?:constructor|prototype)$)/;

interface Exposed {
  value: Single;
  module: Module;
  steps: ExportStep[];
  receiver: Value;
  isInner: boolean;
}

/** How deep a group of methods is looked for. */
const NAMESPACES = 5;

const isPlain = (value: Value): boolean => value instanceof Obj && value.kind === 'object' && value.proto === undefined;

const callsIn = (steps: ExportStep[]): number => steps.filter((step) => 'invoke' in step).length;

export class Exports {
  readonly lifelines: Lifeline[] = [];
  /** Exports that take a request, and no caller's data. */
  readonly handlers: Pick<Exposed, 'value' | 'receiver'>[] = [];
  private readonly calls = new Map<Lifeline, () => Value>();
  private readonly ofTheServer = new Set<Code>();
  private readonly seen = new Set<unknown>();
  /** For a function, the places that have made or bound those of it that have been called. */
  private readonly makersOf = memoized<Code, Set<Site>>(() => new Set());
  /** Breadth first, so that each export is found by its shortest name. */
  private readonly queue: Exposed[] = [];
  /** The methods under a private name or a symbol. */
  private readonly withheld: (Exposed & { key: string })[] = [];

  constructor(
    private readonly m: Machine,
    private readonly requests: Requests,
    private readonly hasRoutes: boolean,
  ) {}

  expose(modules: Module[]): void {
    for (const { code } of this.m.seen.closures)
      if (
        code?.buildsServer ||
        code?.isServed ||
        (code?.runs && (code.ir.kind === 'class' || code.spent > code.runs * LONG_RUN))
      )
        this.ofTheServer.add(code);
    for (const module of modules)
      this.offer(
        this.m.asRoot(() => this.m.loader.exportsOf(module)),
        { module, steps: [], receiver: undefined, isInner: false },
      );
    this.m.isBuilt = this.hasRoutes;
    this.useAll();
    if (!this.hasRoutes) this.useInnerFunctions(modules);
    this.m.isBuilt = false;
  }

  runAgain(lifeline: Lifeline): void {
    const call = this.calls.get(lifeline);
    if (call && !this.hasRoutes) this.requests.againIfTimeLeft(lifeline, call);
  }

  /** Whether what it gave back has been called in turn. */
  leadsOn({ export: own }: Lifeline): boolean {
    const last = own?.steps.at(-1);
    return last !== undefined && this.lifelines.some((other) => other.export?.steps.slice(0, -1).includes(last));
  }

  callAfresh(lifeline: Lifeline): void {
    this.m.isBuilt = this.hasRoutes;
    this.calls.get(lifeline)?.();
    this.m.isBuilt = false;
  }

  private useAll(): void {
    for (const exposed of this.queue) this.use(exposed);
    this.queue.length = 0;
  }

  private useInnerFunctions(modules: Module[]): void {
    const { m } = this;
    const inner = new InnerFunctions(m, modules);
    const useIfWorthIt = (closure: Obj | undefined, exposed: () => Exposed): void => {
      if (!closure || !inner.isWorthCalling(closure)) return;
      this.call(exposed(), closure);
      this.useAll();
    };
    // The language itself calls what is under a symbol.
    for (const exposed of this.withheld)
      if (exposed.key.startsWith(SYMBOL) || inner.isNamed(exposed.key))
        useIfWorthIt(closureIn(exposed.value), () => exposed);
    for (const { closure, holder, key, module } of inner.held())
      useIfWorthIt(closure, () => {
        const owner = classOf(closure);
        const receiver = owner ? m.asRoot(() => m.injector.instanceOf(owner)) : holder;
        return { value: closure, module, steps: [{ get: key }], receiver, isInner: true };
      });
  }

  private offer(value: Value, way: Omit<Exposed, 'value'>): void {
    for (const one of membersOf(value))
      if (one instanceof Obj || (one instanceof Unknown && one.real instanceof Obj))
        this.queue.push({ ...way, value: one });
  }

  private use(exposed: Exposed): void {
    const { value, module, steps, isInner } = exposed;
    const isMember = 'get' in (steps.at(-1) ?? {});
    const closure = closureIn(value);
    // What an object that a call returned holds, besides methods and groups of them, is its own state.
    if (
      this.seen.has(value) ||
      (isMember &&
        callsIn(steps) > 0 &&
        !closure &&
        !(isPlain(value) && isPlain(exposed.receiver) && holdsBehaviour(value, NAMESPACES)))
    )
      return;
    this.seen.add(value);
    if (value instanceof Obj && value.pattern)
      this.add(value.pattern.site, exposed, [...steps, { get: 'test' }, { invoke: 'call' }], value.pattern);
    if (closure) this.call(exposed, closure);
    // A base class's methods need not be called for each subclass.
    for (
      let holder: Value = value;
      holder instanceof Obj && (holder === value || !this.seen.has(holder));
      holder = holder.proto
    ) {
      this.seen.add(holder);
      for (const [key, slot] of [...(holder.slots ?? [])]) {
        if (slot.value instanceof Obj && slot.value.code && (key.startsWith(SYMBOL) || /^[#_]/.test(key))) {
          const step = { get: key.replace(SYMBOL, '').replace(/ \d+$/, '') };
          this.withheld.push({
            value: slot.value,
            module,
            steps: [...steps, step],
            receiver: value,
            isInner: true,
            key,
          });
        }
        if (!isVisible(key) || PRIVATE_NAME.test(key) || key === ELEMENT || slot.value === ABSENT) continue;
        const isComputed = slot.value instanceof Obj && slot.value.kind === 'accessor';
        this.offer(isComputed ? this.read(value, key, slot.site, callsIn(steps) > 0) : slot.value, {
          module,
          steps: [...steps, { get: key }],
          receiver: value,
          isInner,
        });
      }
    }
  }

  /** A module's getter is part of start-up. An instance's works on what its caller gave it. */
  private read(holder: Value, key: string, site = this.m.site, isOfInstance = false): Value {
    const { m, requests } = this;
    const work = (): Value => requests.step(site, () => get(m, holder, key));
    return isOfInstance ? requests.run(site, undefined, work) : work();
  }

  private add(site: Site, { module: { source }, isInner }: Exposed, steps: ExportStep[], pattern?: Pattern): Lifeline {
    const registration = { site, framework: 'library' };
    const lifeline: Lifeline = {
      kind: 'export',
      name: `${isInner ? 'inner function' : 'export'} ${nameOf(steps)}`,
      isInner,
      registration,
      chain: [],
      export: { module: source, steps, pattern },
      limits: [],
      runs: [],
    };
    this.lifelines.push(lifeline);
    return lifeline;
  }

  private call(exposed: Exposed, closure: Obj): void {
    const { value, module, steps, receiver, isInner } = exposed;
    const { m, requests } = this;
    const { code, site } = closure;
    // A server's own parts get their input from its routes.
    if (!code || (this.hasRoutes && this.ofTheServer.has(code))) return;
    if (isHandler(closure)) return void (isInner || this.handlers.push({ value, receiver }));
    // Each call of a factory makes or binds its functions anew, and one of each is enough.
    const [made, makers] = [value instanceof Obj ? value : closure, this.makersOf(code)];
    if (m.heap.isFromARequest(made) && makers.has(made.site)) return;
    makers.add(made.site);
    const { params, rest, arguments: all, kind, name, self } = code.ir;
    const prototype = fieldAt(closure, 'prototype');
    const hasMethods =
      prototype instanceof Obj &&
      [...(prototype.slots ?? [])].some(([key, slot]) => key !== 'constructor' && isCallable(slot.value));
    const isNew =
      kind === 'class' ||
      hasMethods ||
      (callsIn(steps) === 0 && /^[A-Z]/.test(name) && self !== undefined && kind !== 'arrow');
    const path: ExportStep[] = [...steps, { invoke: isNew ? 'new' : 'call' }];
    const lifeline = this.add(code.module.isStandIn ? module.code(0).site : site, exposed, path);
    const count = params.length + ((rest ?? all) === undefined ? 0 : SPARE_ARGUMENTS);
    const run = (): Value =>
      requests.run(lifeline.registration.site, lifeline, () => {
        const args = Array.from({ length: count }, (_, index) =>
          // An exported controller's `req` is its framework's, and the routes that use it say what is in it.
          this.hasRoutes && /^(?:req|res|ctx)$/.test(params[index] ?? '')
            ? m.unknown()
            : flowingFrom(m, [{ kind: 'input', type: undefined, index, root: m.heap.activation }]),
        );
        return requests.step(lifeline.registration.site, () =>
          isNew ? m.construct(value, args) : invoke(m, value, m.callOf(args, receiver)),
        );
      });
    this.calls.set(lifeline, run);
    this.offer(run(), { module, steps: path, receiver: undefined, isInner });
  }
}

/** As a caller writes it: `parse()`, `new Matcher().accepts()`. */
function nameOf(steps: ExportStep[]): string {
  return steps.reduce((text, step) => {
    if ('get' in step) return text ? `${text}.${step.get}` : step.get;
    return `${step.invoke === 'new' ? 'new ' : ''}${text || 'default'}()`;
  }, '');
}
