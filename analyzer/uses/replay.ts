/** Evaluates uses on the real code of their libraries, in a machine that holds nothing of the project's. */
import { BUILT_INS } from '../evaluate/builtins/index.js';
import type { Code } from '../evaluate/code.js';
import { arrayOf, objectOf } from '../evaluate/collections.js';
import { fieldAt, singlesIn, textsOf } from '../evaluate/constants.js';
import { get } from '../evaluate/fields.js';
import { STEPS_FOR_START_UP } from '../evaluate/machine.js';
import type { Machine } from '../evaluate/machine.js';
import type { Registration } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import { takesRequests } from '../evaluate/unknown-calls.js';
import { inputIn, inputOfType } from '../evaluate/unknowns.js';
import { HOLE, isFunction, isNullish, membersOf, Obj, Pattern, Unknown } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { closureIn } from '../frameworks/framework.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { Requests } from '../lifelines/requests.js';
import type { Site } from '../project/site.js';
import { REQUEST, termsIn } from '../use.js';
import type { InputTerm, Question, Term } from '../use.js';
import type { Entries } from './entries.js';
import { keyOf } from './terms.js';

/** For a use that is given a whole request, and for one that is given only data. */
const STEPS = { request: 150_000, data: 45_000 };
const OF_THE_REQUEST: Term['op'][] = ['input', 'typed', 'parameter', 'product'];
const NODE_HANDLER = ['http#Request:', 'http#Response:'];
const NODE_UPGRADE = ['http#Request:', 'net#Socket:', 'net#Socket:'];

export interface Replayed {
  lifeline: Lifeline;
  /** Why the use could not be followed into its library, and the functions that were not followed to their end. */
  failure: string | undefined;
  unfinished: Obj[];
  explored: ReadonlySet<Code>;
  /** Where a route's regex is compiled, if it could not be worked out. */
  unknownRegexes: Site[];
}

/** Does work as one request. */
type Request = (work: () => Value) => void;

/** A function that takes requests, with the types of its parameters. */
interface Door {
  item: Value;
  types: string[];
}

interface Scope {
  self?: Value;
  parameters?: readonly Value[];
}

export class Replay {
  readonly requests: Requests;
  /** What start-up has made, by its term. */
  private readonly built = new Map<string, Value>();
  /** What the setup of the latest value has returned. */
  private returned: Value[] = [];
  private failure: string | undefined = undefined;
  private onHandled: ((parameters: readonly Value[]) => void) | undefined = undefined;
  /** For a server that hands on Node's own request and response: those, as it has dressed them. */
  private readonly dressed = new Map<string, Unknown[]>();

  /** Stands for what start-up has run out of steps in making. */
  private readonly unstarted: Unknown;

  /** `fileOf` gives the path of a module. */
  constructor(
    private readonly m: Machine,
    private readonly entries: Entries,
    private readonly fileOf: (module: string) => string,
  ) {
    m.site = m.loader.host.site;
    this.unstarted = m.unknown();
    for (const hooks of BUILT_INS) m.install(hooks);
    this.requests = new Requests(m);
    // A framework gives Node's request its own methods in this way.
    const api = m.catalogue.at('global:Object.setPrototypeOf');
    Object.assign(get(m, m.loader.global('Object'), api.name) as Unknown, { type: 'function' });
    const setPrototype = m.hooks.get(api);
    m.hooks.set(api, (_, call) => {
      const [object, prototype] = call.args;
      if (object instanceof Unknown && prototype instanceof Obj && m.heap.isInRequest) object.real = prototype;
      return setPrototype?.(m, call);
    });
  }

  ask({ kind, term }: Question): Replayed {
    const { m } = this;
    const { site } = m.loader.host;
    const registration = { site, framework: 'library' };
    const lifeline: Lifeline = { kind: 'route', name: REQUEST, registration, chain: [], limits: [], runs: [] };
    const steps = kind === 'server' || [...termsIn(term)].some(({ op }) => op === 'typed') ? STEPS.request : STEPS.data;
    const request = this.requestOn(lifeline, steps);
    this.forget();
    if (kind === 'call') request(() => this.settled(this.evaluate(term, {})));
    else if (kind === 'server') this.serve(term, request);
    const compiled = kind === 'route' ? this.compiledBy(term) : [];
    for (const pattern of compiled) request(() => this.tryOnUrl(pattern));
    if (m.seen.undecided.has(site) && this.entries.unfinished.size === 0) this.giveUp('following it ran out of steps');
    return {
      lifeline,
      failure: this.failure,
      unfinished: [...this.entries.unfinished.values()],
      explored: this.entries.explored,
      unknownRegexes: compiled.filter(({ source }) => source.includes(HOLE)).map(({ site }) => site),
    };
  }

  private forget(): void {
    this.failure = undefined;
    this.m.seen.undecided.clear();
    this.entries.beginQuestion();
  }

  private requestOn(lifeline: Lifeline | undefined, steps: number): Request {
    const { m, entries, requests } = this;
    const { site } = m.loader.host;
    return (work) => {
      entries.givesUpAt = m.steps + steps;
      requests.run(site, lifeline, () => requests.step(site, work, steps));
    };
  }

  private startUp(work: () => Value): Value {
    const { m } = this;
    let result: Value = this.unstarted;
    const run = (): void => void (result = m.asRoot(() => m.attempt(work)));
    this.entries.startsUntil = m.steps + STEPS_FOR_START_UP;
    m.atStartUp(() => m.within(STEPS_FOR_START_UP, run));
    this.entries.startsUntil = Infinity;
    m.heap.guard = m.heap.isInRequest ? m.heap.guard : undefined;
    return result;
  }

  private giveUp(reason: string): void {
    this.failure ??= reason;
  }

  private compiledBy(term: Term): Pattern[] {
    const { m, entries } = this;
    if (term.op !== 'call' || term.callee.op !== 'get') return [];
    const { of, key } = term.callee;
    const router = this.evaluate(of, {});
    const before = m.seen.compiled.length;
    const modules = m.loader.modules.size;
    entries.isForgetful = true;
    this.startUp(() => this.call({ ...term, callee: { op: 'get', of: { op: 'self' }, key } }, { self: router }));
    entries.isForgetful = false;
    const compiled = m.seen.compiled.slice(before);
    return modules === m.loader.modules.size ? compiled : compiled.filter(({ site }) => site.functionId > 0);
  }

  private tryOnUrl(pattern: Pattern): Value {
    const { m } = this;
    const url = get(m, requestValue(m, 'http#Request:'), 'url');
    m.site = pattern.site;
    return m.callMethod(Object.assign(m.object('regex'), { pattern }), 'test', [url]);
  }

  private serve(term: Term, request: Request): void {
    const handler = [...termsIn(term)].find((one) => one.op === 'handler');
    const body = handler?.body.op === 'unknown' ? undefined : handler?.body;
    const key = JSON.stringify(term, (name, value: unknown) => (name === 'body' ? undefined : value));
    if (body && this.dressed.has(key)) return this.inHandler(key, body, request);
    const before = this.m.seen.registrations.length;
    const server = this.evaluate(term, {});
    const doors = this.doorsOf(server, this.m.seen.registrations.slice(before));
    // For a body, this only shows what a handler is given: the way there is the server's own question.
    const given = this.send(doors, body ? this.requestOn(undefined, STEPS.request) : request);
    if (body) this.forget();
    const own = given?.slice(0, NODE_HANDLER.length);
    if (own?.every((one) => one instanceof Unknown && one.api)) this.dressed.set(key, own as Unknown[]);

    if (body && this.dressed.has(key)) this.inHandler(key, body, request);
    else if (body && given) this.send(doors, request, body);
    else if (body) request(() => this.evaluate(body, { self: server }));
    // With no door, it may be given its requests by calls, which are uses of their own.
    else if (!given && (handler?.isRoute || (doors.length === 0 && !this.isCalledDirectly(server))))
      this.giveUp('no request could be followed into its server');
  }

  /** Wherever the server has asked Node for requests, or else the function that it offers for that. */
  private doorsOf(server: Value, registrations: Registration[]): Door[] {
    const listeners = registrations.filter(({ kind }) => kind === 'route' || kind === 'message');
    const doors = listeners.flatMap((one) => singlesIn(one.items).map((item) => ({ item, types: typesFor(one) })));
    for (const item of doors.length > 0 ? [] : [server, ...this.returned].flatMap(membersOf)) {
      const ir = closureIn(item)?.code?.ir;
      if (ir && takesRequests(ir)) doors.push({ item, types: NODE_HANDLER });
      else if (ir?.params[0] === 'ctx') doors.push({ item, types: ['koa#Context:', 'koa#Next:'] });
    }
    return doors;
  }

  /** Gives what the handler was given, if a request got to it. */
  private send(doors: Door[], request: Request, body?: Term): readonly Value[] | undefined {
    const { m } = this;
    let given: readonly Value[] | undefined;
    this.onHandled = (parameters) => {
      if (body && !given) this.evaluate(body, { parameters: (given = parameters) });
      given ??= parameters;
    };
    for (const { item, types } of doors)
      request(() =>
        m.call(
          item,
          types.map((type) => requestValue(m, type)),
        ),
      );
    this.onHandled = undefined;
    return given;
  }

  private inHandler(key: string, body: Term, request: Request): void {
    request(() => this.evaluate(body, { parameters: this.fresh(this.dressed.get(key) ?? []) }));
  }

  private fresh(dressed: Unknown[]): Value[] {
    const { m } = this;
    return [
      ...dressed.map(({ api, real }) => Object.assign(requestValue(m, `${api?.module}:`) as Unknown, { real })),
      this.callback(),
    ];
  }

  private isCalledDirectly(server: Value): boolean {
    for (let holder = server; holder instanceof Obj; holder = holder.proto)
      for (const { value } of holder.slots?.values() ?? [])
        if (/^req(?:uest)?$/.test(closureIn(value)?.code?.ir.params[0] ?? '')) return true;
    return false;
  }

  /** A query that is only built runs once it is awaited. */
  private settled(value: Value): Value {
    const isLazy = isFunction(fieldAt(value, 'then'));
    return isLazy ? this.m.callMethod(value, 'then', [this.callback(), this.callback()]) : value;
  }

  private callback(): Obj {
    return this.m.native((m) => m.unknown());
  }

  private evaluate(term: Term, scope: Scope): Value {
    const { m } = this;
    m.site = m.loader.host.site;
    switch (term.op) {
      case 'constant':
        return term.value;
      case 'regex':
        return Object.assign(m.object('regex'), { pattern: new Pattern(term.source, term.flags, m.site) });
      case 'unknown':
        return m.unknown();
      case 'callback':
        return this.callback();
      case 'object':
        return objectOf(m, Object.fromEntries(term.fields.map(([key, field]) => [key, this.evaluate(field, scope)])));
      case 'array':
        return arrayOf(
          m,
          term.items.map((item) => this.evaluate(item, scope)),
        );
      case 'input':
        return this.input(term);
      case 'typed':
        return Object.assign(requestValue(m, term.type) as Unknown, { type: 'object' });
      case 'self':
        return scope.self;
      case 'parameter':
        return scope.parameters?.[term.index] ?? requestValue(m, 'http#Request:');
      case 'handler':
        return m.native((_, { args }) => {
          m.markImpure();
          return void this.onHandled?.(args);
        });
      case 'product':
        this.evaluate(term.of, scope);
        return term.isInput ? get(m, requestValue(m, 'express#Request:'), 'body') : m.unknown();
      case 'get':
        return this.member(this.evaluate(term.of, scope), term.key);
      case 'import':
        return this.once(term, () => {
          const module = m.loader.load(this.fileOf(term.module));
          return module ? m.loader.exportsOf(module) : m.unknown();
        });
      case 'call':
        return (term.atStartUp || isFixed(term)) && !('self' in scope)
          ? this.once(term, () => this.call(term, scope))
          : this.call(term, scope);
    }
  }

  private once(term: Term & { setup: Term[] }, make: () => Value): Value {
    const key = keyOf(term);
    if (this.built.has(key)) return this.built.get(key);
    // What goes wrong here shows when a request calls the value, whichever question that is.
    const { failure } = this;
    const self = this.startUp(make);
    this.built.set(key, self);
    this.returned = term.setup.map((step) => this.startUp(() => this.evaluate(step, { self })));
    this.failure = failure;
    return self;
  }

  /** The project's evaluation does not tell a module from its default export. */
  private member(holder: Value, key: string): Value {
    return get(this.m, this.holderOf(holder, key), key);
  }

  private holderOf(holder: Value, key: string): Value {
    const isModule = holder instanceof Obj && fieldAt(holder, '__esModule') === true;
    return isModule && fieldAt(holder, key) === undefined ? (get(this.m, holder, 'default') ?? holder) : holder;
  }

  private call({ callee, args: terms, isNew }: Term & { op: 'call' }, scope: Scope): Value {
    const { m } = this;
    const key = callee.op === 'get' ? callee.key : undefined;
    const made = this.evaluate(callee.op === 'get' ? callee.of : callee, scope);
    const args = terms.map((arg) => this.evaluate(arg, scope));
    m.site = m.loader.host.site;
    if (key === undefined) {
      const target = membersOf(made).some(isFunction) ? made : this.holderOf(made, '');
      if (!isCode(target) && !(made instanceof Unknown && made.isInput))
        this.giveUp('what it returns could not be worked out');
      return isNew ? m.construct(target, args) : m.call(target, args);
    }
    const holder = this.holderOf(made, key);
    const isFound = isCode(get(m, holder, key)) || (m.catalogue.method(key) && !(holder instanceof Unknown));
    const namesakes = isFound ? [] : this.namesakes(key, holder, args);
    if (!isFound && namesakes.length === 0 && this.mayBeOwn(key, holder))
      this.giveUp(`its \`${key}\` could not be found`);
    if (namesakes.length > 0) return m.paths(namesakes.length, (index) => namesakes[index]?.());
    return isNew ? m.construct(get(m, holder, key), args) : m.callMethod(holder, key, args);
  }

  /** A name that a library never writes is one that the project has added, or a method of data that it has returned. */
  private mayBeOwn(key: string, holder: Value): boolean {
    const { catalogue, loader } = this.m;
    if (!(holder instanceof Obj)) return holder instanceof Unknown && holder === this.unstarted;
    return !catalogue.method(key) && [...loader.modules.values()].some(({ source }) => source.text().includes(key));
  }

  /** Where it is not known whose method is called, it may be any of that name in the libraries that are loaded. */
  private namesakes(key: string, holder: Value, args: Value[]): (() => Value)[] {
    const { m } = this;
    if (holder instanceof Unknown && holder.api?.member(key)) return [];
    const input = inputIn(m, holder, 'itself');
    const methods = m.seen.closures.filter(
      (closure) => closure.code?.ir.name === key || closure.home?.slots?.get(key)?.value === closure,
    );
    return [...new Map(methods.map((method) => [method.code, method])).values()].map((method) => () => {
      const receiver = Object.assign(m.unknown(), { real: method.home, type: 'object' });
      if (input) Object.assign(receiver, { isInput: true, inflows: [{ kind: 'same', from: input, guard: undefined }] });
      return m.attempt(() => m.call(method, args, receiver));
    });
  }

  private input(term: InputTerm): Value {
    const { part, bytes, limitedBy, alphabet, leavesFolder } = term;
    const api = `use#${Buffer.from(keyOf(term)).toString('hex')}:`;
    const type = this.m.catalogue.at(api);
    const input = { part, bytes: bytes ?? Infinity, limitedBy, alphabet: BigInt(alphabet) };
    if (type.ownRows.length === 0)
      type.ownRows.push({ api, input: leavesFolder ? input : { ...input, shape: 'fileName' } });
    return inputOfType(this.m, type);
  }
}

/** A connection that a request opens is the same for each, and is no part of what it does with input. */
const isFixed = (term: Term): boolean => [...termsIn(term)].every(({ op }) => !OF_THE_REQUEST.includes(op));

/** What comes from a package that is not followed counts too: that leads to no advisory. */
const isCode = (value: Value): boolean =>
  membersOf(value).some(
    (one) =>
      !isNullish(one) && (one instanceof Unknown ? (one.api ?? one.real ?? one.origin.specifier) : one instanceof Obj),
  );

const typesFor = ({ call, params }: Registration): string[] =>
  textsOf(call?.args[0]).includes('upgrade') ? NODE_UPGRADE : params;
