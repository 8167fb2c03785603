/** Turns the places where the search arrived into inputs: whose, which part, and how large. */
import { ELEMENT } from '../ir.js';
import { optionsAt } from '../lifelines/body-limits.js';
import { takesDispatch } from '../lifelines/callbacks.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Reach, Trail } from '../lifelines/reach.js';
import type { Handler, Site } from '../link/graph.js';
import type { Api } from '../models/catalogue.js';
import type { Input as InputRow } from '../models/row.js';
import { placeOf, stepAt } from '../places.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import type { InputSource, Step } from '../result.js';
import { suitsMethod } from './choices.js';
import { EarlierHandlers } from './earlier-handlers.js';
import { MAX_DOUBT, precede, UNCHANGED } from './flow.js';
import type { Flow } from './flow.js';
import type { Guards } from './guards.js';
import { limitOn, within } from './limits.js';
import { DEEP } from './path.js';
import { Validators } from './schemas/middleware.js';
import { parameterBounds } from './schemas/parameters.js';
import { limitAt } from './schemas/shape.js';
import type { Arrival } from './search.js';
import type { State } from './steps.js';
import { streamLimit } from './stream-limit.js';
import { statesFrom, traceOf } from './trace.js';
import * as T from './traits.js';

/** One way for one lifeline's input to reach a sink. */
export interface Input {
  lifeline: Lifeline;
  /** The most that gets to the sink. */
  bytes: number;
  maxCount: number;
  maxValue: number;
  limitedBy: string;
  /** The check or the setting that allows that much. */
  limitAt?: Site;
  alphabet: Alphabet;
  picks: number;
  form?: Flow['form'];
  doubt: number;
  source: Omit<InputSource, 'lifelineId' | 'at'>;
  trace(): Step[];
}

export interface InputSizes {
  /** Of an argument to a library's export. */
  argument: number;
  /** Of data from a file, a database or another server; not input at all when absent. */
  stored?: number;
  /** Of the URL and headers, in place of Node's default. */
  head?: number;
  /** Ceilings that hold whatever the code allows, as a proxy's do. */
  body?: number;
  upload?: number;
  message?: number;
}

/** The most that one read of a socket gives. */
const ONE_CHUNK = { bytes: 64 * 1024, limitedBy: 'the size of one chunk' };
/** What a limit whose number cannot be read is taken to be. */
const UNREAD_LIMIT = 2 ** 20;

/** Past this many hops through shared objects, a path is less sure. */
const SURE_HOPS = 3;
const MAX_STORES_BETWEEN_LIFELINES = 2;
const MAX_ON_A_LIFELINE = 6;
const MAX_ARGUMENT_DEPTH = 4;

/** What a store says about its data, as against the data. */
const SMALL_FIELD = /^(?:size|count|rowCount|affectedRows|insertId|_?id|status|statusCode|ok)$/;
const SMALL_ANSWER = /^(?:count|estimated|exists|has|delete|remove|destroy|updateOne|updateMany|incr|decr|sign|hash)/;

const OFFERED = T.ALL_TRAITS & ~(T.COUNT | T.SAVED_UPLOAD);
const OFFERED_BY: Record<NonNullable<InputRow['shape']>, T.Traits> = {
  target: OFFERED & ~(T.DOTS | T.CLIMBING),
  chunks: OFFERED,
  fileName: OFFERED & ~(T.ESCAPE | T.SEGMENT),
  savedUpload: T.SAVED_UPLOAD,
};

const PART_NAMES: Record<InputSource['part'], string> = {
  url: 'the URL',
  query: 'the query string',
  params: 'a path parameter',
  headers: 'a header',
  cookies: 'a cookie',
  body: 'the body',
  upload: 'an upload',
  message: 'the message',
  argument: "the caller's argument",
  stored: 'stored data',
};

interface Size {
  site?: Site;
  bytes: number;
  limitedBy: string;
  format?: InputSource['format'];
}

/** The size that the code admits, corrected by what the user knows of the deployment. */
export function asDeployed(sizes: InputSizes, part: InputSource['part'], size: Size): Size {
  const key = part === 'body' || part === 'upload' || part === 'message' ? part : 'head';
  const bytes = sizes[key];
  if (bytes === undefined || (key !== 'head' && bytes >= size.bytes)) return size;
  return { bytes, limitedBy: `inputSizes.${key} in the configuration`, format: size.format };
}

export class Inputs {
  private readonly earlier: EarlierHandlers;
  readonly validators: Validators;

  constructor(
    private readonly guards: Guards,
    private readonly reach: Reach,
    private readonly sizes: InputSizes,
  ) {
    this.earlier = new EarlierHandlers(guards);
    this.validators = new Validators(guards, this.earlier);
  }

  all(arrivals: Arrival[], sink: Site): Input[] {
    const found = new Map<Lifeline, Input[]>();
    const hasRoom = (lifeline: Lifeline): boolean => (found.get(lifeline)?.length ?? 0) < MAX_ON_A_LIFELINE;
    for (const arrival of arrivals)
      for (const one of this.of(arrival, sink, hasRoom))
        if (!found.get(one.lifeline)?.push(one)) found.set(one.lifeline, [one]);
    return [...found.values()].flat();
  }

  private of({ state, origin }: Arrival, sink: Site, hasRoom: (lifeline: Lifeline) => boolean): Input[] {
    const { keys } = state.path;
    const reaching = (): Map<Lifeline, Trail> => this.reach.trailsTo(sink.frame);
    if (origin.kind === 'stored') {
      const given = origin.call.rows.find((row) => row.gives)?.gives;
      if (given && state.wanted & OFFERED)
        return [...reaching().keys()].map((lifeline) => input(lifeline, state, state.flow, given.part, keys, given));
      if (keys.some((key) => SMALL_FIELD.test(key)) || SMALL_ANSWER.test(origin.call.name)) return [];
      if (!(state.wanted & (T.TEXT | T.ITEMS))) return [];
      const isReply = origin.call.rows.some((row) => row.isReply);
      if (!isReply && this.sizes.stored === undefined) return [];
      return [...reaching().keys()].flatMap((lifeline) => {
        const { stored, argument } = this.sizes;
        if (stored !== undefined)
          return input(lifeline, state, state.flow, 'stored', keys, { bytes: stored, limitedBy: '--stored-size' });
        const size = { bytes: argument, limitedBy: "the assumed size of a server's reply" };
        return lifeline.kind === 'export'
          ? input(lifeline, state, precede(state.flow, { doubt: 1 }), 'stored', keys, size)
          : [];
      });
    }
    const { handler, type, index } = origin;
    const { choices, dispatches } = state.flow;
    const stores = [...statesFrom(state)].flatMap(({ move }) => (move?.kind === 'store' ? move.site : []));
    const getsThere = (one: Lifeline): boolean => {
      if (one.kind === 'export') return true;
      if (!suitsMethod(choices, one.route?.method) || !dispatches.every((call) => takesDispatch(one, call)))
        return false;
      if (stores[0] && this.reach.isOnALifeline(stores[0].frame) && !this.reach.trailsTo(stores[0].frame).has(one))
        return false;
      if (state.flow.perRequest) return comesAfter(reaching().get(one), handler, one);
      // Input can be left in a shared object for another lifeline, but by way of many it is a mix-up of callers.
      return stores.length <= MAX_STORES_BETWEEN_LIFELINES || reaching().has(one);
    };
    const lifelines = this.reach.lifelinesOf(handler).filter((one) => hasRoom(one) && getsThere(one));
    if (type) return lifelines.flatMap((lifeline) => this.ofRequest(lifeline, handler, type, state) ?? []);
    // So far down, or under a private name, it is the package's own state that a caller handed back.
    const isOwnState = keys.length > MAX_ARGUMENT_DEPTH || keys.some((key) => key.startsWith('_'));
    if (!(state.wanted & OFFERED) || isOwnState) return [];
    const size = { bytes: this.sizes.argument, limitedBy: "the assumed size of a library's argument" };
    return lifelines.map((lifeline) => input(lifeline, state, state.flow, 'argument', [String(index), ...keys], size));
  }

  /** A part of the request as it arrives, for the library code that sees it before any handler does. */
  unchecked(lifeline: Lifeline, fields: readonly string[]): Input[] {
    const args = lifeline.handlers
      .flatMap(({ frames }) => frames)
      .flatMap(({ callers }) => callers.flatMap(({ args }) => args));
    const types = args
      .flatMap((arg) => arg?.inflows ?? [])
      .flatMap((inflow) => (inflow.kind === 'input' && inflow.type) || []);
    const found = types.map((type) => inputRowAt(type, fields)).findLast(Boolean);
    if (!found) return [];
    const { row, inside } = found;
    const entered = (): Step[] => [
      stepAt(lifeline.registration.site, `${PART_NAMES[row.part]} is validated for this route`),
    ];
    const flow = { ...UNCHANGED, alphabet: row.alphabet ?? ANY_CHARACTER };
    return [{ ...input(lifeline, undefined, flow, row.part, inside, sizeOn(lifeline, row, inside)), trace: entered }];
  }

  private ofRequest(lifeline: Lifeline, handler: Handler, type: Api, state: State): Input | undefined {
    const { keys } = state.path;
    const found = inputRowAt(type, keys);
    if (!found) return undefined;
    const { row, inside } = found;
    if (row.notOnGet && /^(?:GET|HEAD)$/.test(lifeline.route?.method ?? '')) return undefined;

    let { wanted, flow } = state;
    const declared = row.part === 'params' ? parameterBounds(lifeline, keys) : [];
    const allowed = limitAt([...declared, ...this.validators.boundsAt(lifeline, handler, state)], keys);
    const valid = allowed && within(allowed, wanted, flow.choices);
    if (valid) [wanted, flow] = [valid.wanted, precede(flow, valid.flow)];
    for (const before of lifeline.handlers.slice(0, lifeline.handlers.indexOf(handler)).reverse()) {
      const limit = limitOn(this.earlier.checksOf(before), undefined, keys);
      const checked = limit && within(limit, wanted, flow.choices);
      if (checked) [wanted, flow] = [checked.wanted, precede(flow, checked.flow)];
      if (this.earlier.replaces(before, keys)) return undefined;
    }
    const keepsPaths =
      row.shape === 'fileName' &&
      lifeline.limits.some(({ call }) => call && optionsAt(call, '0.preservePath', this.guards.folder).length > 0);
    if (!(wanted & (row.shape && !keepsPaths ? OFFERED_BY[row.shape] : OFFERED))) return undefined;
    flow = precede(flow, { alphabet: row.alphabet ?? ANY_CHARACTER });
    if (row.shape === 'savedUpload' && !flow.gathered) return input(lifeline, state, flow, row.part, [], ONE_CHUNK);
    if (row.shape !== 'chunks') {
      const size = asDeployed(this.sizes, row.part, sizeOn(lifeline, row, inside));
      return input(lifeline, state, flow, row.part, inside, size);
    }

    if (isComputedField(state)) return undefined;
    const limit = flow.gathered ? streamLimit(state, this.guards.folder) : undefined;
    const isUnread = Number.isNaN(limit?.bytes);
    if (limit)
      flow = precede(flow, {
        maxLength: isUnread ? UNREAD_LIMIT : limit.bytes,
        boundAt: limit.site,
        doubt: Number(isUnread),
      });
    const size = flow.gathered ? asDeployed(this.sizes, row.part, row) : ONE_CHUNK;
    return input(lifeline, state, flow, row.part, [], { ...size, format: flow.fields ? 'json' : 'raw' });
  }
}

/** Whether the trail starts in that handler or a later one, and so can see what it put on the request. */
function comesAfter(trail: Trail | undefined, handler: Handler, { handlers }: Lifeline): boolean {
  const reader = handlers.findLastIndex(({ frames }) => trail && frames.includes(trail.frame));
  return trail !== undefined && reader >= handlers.indexOf(handler);
}

/** `req[name]` is some field of the request, and no chunk of its body. */
function isComputedField(arrival: State): boolean {
  let state: State | undefined = arrival;
  while (state?.path.first === ELEMENT && state.path.keys.length >= arrival.path.keys.length) state = state.next;
  const made = state?.node.instruction;
  return made?.op === 'load' && made.index !== undefined;
}

/** The innermost row on the path that marks input, and the rest of the path. */
export function inputRowAt(type: Api, keys: readonly string[]): { row: InputRow; inside: string[] } | undefined {
  let found;
  let api: Api | undefined = type;
  for (let depth = 0; api; api = depth < keys.length ? api.member(keys[depth++] ?? '') : undefined) {
    const row = api.rows.find((candidate) => candidate.input)?.input;
    if (row) found = { row, inside: keys.slice(depth) };
  }
  return found;
}

/** A body's size is that of the most generous parser that can give the part in question. */
function sizeOn({ limits }: Lifeline, row: InputRow, inside: string[]): Size {
  if (row.part !== 'body' && row.part !== 'message' && row.part !== 'upload') return row;
  if (row.shape === 'fileName') return row;
  const hasFields = inside.some((key) => key !== DEEP && key !== ELEMENT);
  const fitting = limits.filter(({ row: { format, of } }) => {
    if (row.part === 'upload') return format === 'multipart' && of !== 'fields';
    return of !== 'files' && (!hasFields || (format !== 'text' && format !== 'raw'));
  });
  const [largest] = fitting.toSorted((a, b) => b.bytes - a.bytes);
  if (!largest) return row;
  const limitedBy = `the ${largest.isDefault ? 'default ' : ''}limit of ${largest.row.name}`;
  const site = largest.isDefault ? undefined : largest.site;
  return { bytes: largest.bytes, limitedBy, site, format: largest.row.format ?? row.format };
}

function input(
  lifeline: Lifeline,
  state: State | undefined,
  flow: Flow,
  part: InputSource['part'],
  path: readonly string[],
  { bytes: admitted, limitedBy, format, site }: Size,
): Input {
  const available = flow.expanded ? Infinity : admitted;
  const isChecked =
    flow.boundAt && (flow.maxLength < available || flow.maxCount < available || flow.maxValue < Infinity);
  const checkedAt = isChecked && flow.boundAt ? placeOf(flow.boundAt) : undefined;
  const fields = path.length > 0 ? path : (flow.fields ?? []);
  return {
    lifeline,
    bytes: Math.min(available, flow.maxLength),
    maxCount: flow.maxCount,
    maxValue: Math.min(flow.maxValue, 10 ** Math.min(flow.maxLength, 400)),
    limitedBy: checkedAt
      ? `the check on line ${checkedAt.line}`
      : flow.expanded
        ? 'nothing: it is decompressed'
        : limitedBy,
    limitAt: checkedAt ? flow.boundAt : flow.expanded ? undefined : site,
    alphabet: flow.alphabet,
    picks: flow.picks,
    form: flow.form,
    doubt: Math.min(flow.doubt + Number(flow.hops > SURE_HOPS), MAX_DOUBT),
    source: {
      part,
      path: fields.filter((key) => key !== DEEP),
      maxBytes: Number.isFinite(admitted) ? admitted : null,
      ...(format && { format }),
    },
    trace: () => (state ? traceOf(state, PART_NAMES[part]) : []),
  };
}
