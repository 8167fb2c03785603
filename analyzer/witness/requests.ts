/** A request's middleware and handlers, as a way into a server's code. The rows of its framework say what it holds. */
import { BUILT_INS } from '../concrete/builtins/index.js';
import type { Compile } from '../concrete/compiler.js';
import { runTimer } from '../concrete/builtins/promises.js';
import type { Meter } from '../concrete/meter.js';
import { Fn, isNullish, NONE, Thing, Thrown, UNSEEN } from '../concrete/things.js';
import type { Field, Key, Value } from '../concrete/things.js';
import { World } from '../concrete/world.js';
import type { Activation, Edge } from '../evaluate/activation.js';
import { SYMBOL } from '../evaluate/values.js';
import type { Call, Obj, Unknown } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Api } from '../models/catalogue.js';
import type { Input } from '../models/row.js';
import type { Hits } from './hits.js';
import type { Entry, Form } from './attempt.js';
import type { Supply } from './supply.js';
import { Transplant } from './transplant.js';

/** A call that the framework makes. */
export interface Handling {
  edge: Edge;
  closure: Obj;
  call: Call;
}

/** Where a part of the request is, for the search backward: under those fields of that value. */
export interface Source {
  value: Unknown;
  keys: string[];
  form: Form;
}

const FORMS: Record<NonNullable<Input['format']>, Form> = {
  json: 'body',
  form: 'fields',
  multipart: 'fields',
  text: 'text',
  raw: 'bytes',
};

/** These hand on a message as it came, and the others parse it first. */
const OF_BYTES = /^(?:ws|amqp|kafka)/;

const READS_A_FIELD = /^this((?:\.[\w$]+)*)(\[0\])? -> result$/;

function formOf({ part, format, shape }: Input, name: string, { limits, registration }: Lifeline): Form | undefined {
  if (part === 'message' && OF_BYTES.test(registration.framework)) return 'bytes';
  if (shape) return shape === 'chunks' ? 'bytes' : shape === 'target' ? 'text' : undefined;
  if (part === 'upload') return name === 'buffer' || name === 'data' ? 'bytes' : undefined;
  if (part !== 'body' && part !== 'message') return /^(?:host|hostname|subdomains)$/.test(name) ? undefined : 'fields';
  const formats = format ? [format] : limits.flatMap(({ row }) => row.format ?? []);
  return formats.includes('json') || !formats[0] ? (part === 'body' ? 'body' : 'data') : FORMS[formats[0]];
}

/** A request, a reply or a `next`: anything of the framework's that lasts one request. */
class Carrier extends Fn {
  constructor(
    private readonly request: Request,
    readonly api: Api,
    readonly source: Omit<Source, 'form'>,
  ) {
    super(UNSEEN);
  }

  override own(key: Key): Field | typeof NONE {
    if (super.own(key) === NONE) this.put(key, this.request.memberOf(this, String(key)));
    return super.own(key);
  }

  call(self: Value, [first]: Value[]): Value {
    const { request, api } = this;
    const { world } = request;
    if (api.rows.some((row) => row.continues) && isNullish(first)) request.hasPassed = true;
    if (api.rows.some((row) => row.answers ?? row.continues)) request.hasAnswered = true;
    const rows = api.rows.filter(({ event }) => event === undefined || event === first);
    const [, path, isNamed] =
      rows.flatMap(({ flows = [] }) => flows.map((flow) => READS_A_FIELD.exec(flow))).find(Boolean) ?? [];
    if (path === undefined) return UNSEEN;
    const holder = path
      .split('.')
      .slice(1)
      .reduce((value, key) => world.get(value, key), self);
    return isNamed && typeof first === 'string' ? world.get(holder, first) : holder;
  }
}

const isNext = (value: Value): boolean => value instanceof Carrier && value.api.rows.some((row) => row.continues);

/** One run's request. */
class Request {
  hasPassed = false;
  hasAnswered = false;
  private target = '';
  private readonly carriers = new Map<string, Carrier>();

  constructor(
    private readonly entry: RequestEntry,
    readonly world: World,
    private readonly supply: Supply,
  ) {
    world.globals.hide(
      'URL',
      world.native((_, __, [text]) => this.parseUrl(text)),
    );
  }

  inputOf(value: Unknown): Value {
    const [inflow, another] = value.inflows;
    if (another) return UNSEEN;
    const type = inflow?.kind === 'input' ? inflow.type : value.api;
    if (type) return this.valueAt(type, { value, keys: [] });
    const isNumber = inflow?.kind === 'effect' && inflow.effect === 'number';
    const source = inflow?.from && (isNumber || inflow.kind === 'same') ? this.transplant.valueOf(inflow.from) : UNSEEN;
    return isNumber && !(source instanceof Thing) ? Number(source) : source;
  }

  get transplant(): Transplant {
    return this.world.files as Transplant;
  }

  memberOf(carrier: Carrier, key: string): Value {
    const { api, source } = carrier;
    if (key === `${SYMBOL}asyncIterator` && api.member(ELEMENT)?.isInput)
      return this.world.native((world) => world.box('Iterator', [world.get(carrier, ELEMENT)].values()));
    const member = api.member(key);
    if (member?.ambient === 'method') return this.entry.lifeline.route?.method.replace('ALL', '') || UNSEEN;
    if (/^(?:on|once)$/.test(key))
      return this.world.native((_, __, [event, listener]) => this.listen(carrier, event, listener));
    if (key === 'then' || key.startsWith(SYMBOL)) return undefined;
    return member ? this.valueAt(member, { ...source, keys: [...source.keys, key] }) : UNSEEN;
  }

  /** A stream's body comes in one chunk. */
  private listen(carrier: Carrier, event: Value, listener: Value): Value {
    const { world } = this;
    if (event === 'data' || event === 'end')
      world.timers.push(() => world.call(listener, carrier, event === 'data' ? [world.get(carrier, ELEMENT)] : []));
    return carrier;
  }

  private valueAt(api: Api, source: Omit<Source, 'form'>): Value {
    const { entry, world } = this;
    const input = api.rows.find((row) => row.input)?.input;
    if (!input) {
      const name = api.isPerRequest ? (api.ambient ?? api.module) : `${api.module}:${api.name}`;
      return this.carriers.get(name) ?? this.carriers.set(name, new Carrier(this, api, source)).get(name);
    }
    const form = formOf(input, api.name, entry.lifeline);
    if (!form) return UNSEEN;
    if (!entry.sources.has(input.part)) entry.sources.set(input.part, { ...source, form });
    const value = this.supply.part(input.part);
    if (input.part === 'url') return (this.target = `/${typeof value === 'string' ? value : ''}`);
    // A part that is left out is an empty one.
    return (
      value ??
      (form === 'text' ? '' : form === 'bytes' ? world.call(world.global('Buffer'), undefined, [0]) : world.object())
    );
  }

  /** `new URL(req.url)`: the query of a target that the code parses for itself is a part of its own. */
  private parseUrl(text: Value): Value {
    const { world, entry, supply, target } = this;
    const source = entry.sources.get('url');
    if (!source || !target || typeof text !== 'string' || !text.endsWith(target)) return UNSEEN;
    entry.sources.set('query', { ...source, form: 'fields' });
    const [url, searchParams, query] = [new Thing(UNSEEN), new Thing(UNSEEN), supply.part('query') ?? world.object()];
    searchParams.put(
      'get',
      world.native((_, __, [name]) => world.get(query, world.text(name)) ?? null),
    );
    url.put('searchParams', searchParams);
    return url;
  }
}

export class RequestEntry implements Entry {
  /** The parts that the code has read so far. */
  readonly sources = new Map<string, Source>();

  constructor(
    readonly lifeline: Lifeline,
    readonly handlings: readonly Handling[],
    readonly meter: Meter,
    private readonly compile: Compile,
    /** The calls that lead to its suspects. */
    private readonly leading: ReadonlySet<Activation>,
    private readonly hits: Hits,
  ) {}

  world(): World {
    return new World(this.meter, BUILT_INS);
  }

  formOf(part: string): Form {
    return this.sources.get(part)?.form ?? 'data';
  }

  run(world: World, supply: Supply): void {
    const request = new Request(this, world, supply);
    const transplant = (world.files = new Transplant(world, this.compile, (value) => request.inputOf(value)));
    for (const { edge, closure, call } of this.handlings) {
      const { blind, spots } = world.meter;
      const earlier = spots.length;
      const mark = world.meter.mark();
      request.hasPassed = request.hasAnswered = false;
      let takesNext = false;
      try {
        const args = call.args.map((arg) => transplant.valueOf(arg));
        // One that takes `next` lets a request through only by calling it.
        takesNext = args.slice(0, closure.code?.ir.params.length).some(isNext);
        world.call(transplant.valueOf(closure), transplant.valueOf(call.receiver), args);
        while (world.timers.length > 0 && !request.hasPassed && !request.hasAnswered) runTimer(world);
      } catch (error) {
        if (!(error instanceof Thrown)) throw error;
        request.hasAnswered = true;
      } finally {
        this.hits.note(closure, spots.slice(earlier));
      }
      // A middleware that asks a database, or a library, is one that some client gets past.
      if ((takesNext || request.hasAnswered) && !request.hasPassed && world.meter.blind === blind) return;
      // So it is not worth searching for a way through it.
      if (world.meter.blind > blind && !this.leading.has(edge.callee)) world.meter.disregard(mark);
    }
  }
}
