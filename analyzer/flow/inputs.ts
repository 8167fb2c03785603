/** Turns the places where the search arrived into inputs: whose, which part, and how large. */
import type { Activation } from '../evaluate/activation.js';
import { optionsAt } from '../evaluate/endpoints.js';
import type { SetLimit } from '../evaluate/limits.js';
import type { LibraryCall } from '../evaluate/values.js';
import { ELEMENT } from '../ir.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import type { Api } from '../models/catalogue.js';
import { QUEUED } from '../models/frameworks/messages.js';
import { DEEP, limitAt, MAX_DOUBT } from '../models/limit.js';
import type { Input as InputRow } from '../models/row.js';
import { STORE_METHODS } from '../models/stores.js';
import * as T from '../models/traits.js';
import { placeOf, stepAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import { ANY_CHARACTER } from '../regex/alphabet.js';
import type { Alphabet } from '../regex/alphabet.js';
import { checkOnLine } from '../result.js';
import type { InputSource, Step } from '../result.js';
import { parameterBounds } from '../schemas/parameters.js';
import type { RequestContext } from './context.js';
import { within } from './facts.js';
import { precede } from './flow.js';
import type { Flow } from './flow.js';
import type { Arrival } from './search.js';
import type { State } from './steps.js';
import { traceOf } from './trace.js';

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
  /** What the text is known to start with. */
  prefix?: string;
  /** It is parsed or decoded on the way, and so is something that a document says. */
  isDecoded: boolean;
  doubt: number;
  source: Omit<InputSource, 'lifelineId' | 'at'>;
  /** The parser or the server that lets this much in, be that its default or not. */
  admittedAt?: Site;
  context?: RequestContext;
  /** The lifelines that get to the sink, of which its own need not be one. */
  readers?: () => readonly Lifeline[];
  /** For stored text: the input that was saved. */
  saved?: Input;
  /** For stored text: the lifeline that saved it. */
  savedBy?: Lifeline;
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

const A_CHECK = 'the check';

/** The check that limits an input, if its limit has no better name. */
export const checkOf = ({ limitedBy, limitAt }: Input): Site | undefined =>
  limitedBy === A_CHECK ? limitAt : undefined;

/** What limits an input, in words. A check's line is looked up this late because an edit may move it. */
export function limitOf(input: Input): string {
  const check = checkOf(input);
  return check ? checkOnLine(placeOf(check).line) : input.limitedBy;
}

/** The most that one read of a socket gives. */
const ONE_CHUNK = { bytes: 64 * 1024, limitedBy: 'the size of one chunk' };
/** What a limit whose number cannot be read is taken to be. */
const UNREAD_LIMIT = 2 ** 20;

/** What a store says about its data, as against the data. */
const SMALL_FIELD = /^(?:size|count|rowCount|affectedRows|insertId|_?id|status|statusCode|ok)$/;

const OFFERED = T.ALL_TRAITS & ~(T.COUNT | T.SAVED_UPLOAD);
const OFFERED_BY: Record<NonNullable<InputRow['shape']>, T.Traits> = {
  target: OFFERED & ~(T.DOTS | T.CLIMBING),
  chunks: OFFERED,
  fileName: OFFERED & ~(T.ESCAPE | T.SEGMENT),
  filePath: OFFERED,
  savedUpload: T.SAVED_UPLOAD,
  size: 0,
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
  admittedAt?: Site;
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

/** Where text goes into a store. */
export interface Crossing {
  site: Site;
  field: string;
  source: string[];
}

export class Inputs {
  constructor(
    private readonly lifelinesOf: (activation: Activation) => readonly Lifeline[],
    private readonly sizes: InputSizes,
    /** A server is often made apart from the application that it serves, so its setting holds for the whole package. */
    private readonly headLimits: SetLimit[],
  ) {}

  of({ state, origin, activation }: Arrival): Input[] {
    if (origin.kind === 'stored') {
      const { call } = origin;
      return call ? this.lifelinesOf(activation).flatMap((lifeline) => this.ofStore(lifeline, call, state) ?? []) : [];
    }
    const { type, index, root = activation } = origin;
    return this.lifelinesOf(root).flatMap(
      (lifeline) => (type ? this.ofRequest(lifeline, type, state) : this.ofCaller(lifeline, index, state)) ?? [],
    );
  }

  /** What a request has saved, as each lifeline that reads it back gets it. */
  readBack(saved: Input, { state, activation }: Arrival, { site, field, source }: Crossing): Input[] {
    const { lifeline: savedBy } = saved;
    return this.lifelinesOf(activation).map((lifeline) => ({
      ...saved,
      lifeline,
      savedBy,
      saved,
      source: { part: 'stored', path: source, maxBytes: saved.source.maxBytes },
      trace: () => [
        ...saved.trace(),
        stepAt(site, `${savedBy.name} saves it in \`${field}\``),
        ...traceOf(state, `on ${lifeline.name}, the stored text`, lifeline.registration.site),
      ],
    }));
  }

  private ofStore(lifeline: Lifeline, { rows, name }: LibraryCall, state: State): Input | undefined {
    const {
      path: { keys },
      wanted,
      flow,
    } = state;
    const given = rows.find((row) => row.gives)?.gives;
    if (given) return wanted & OFFERED ? input(lifeline, state, flow, given.part, keys, given) : undefined;
    if (
      keys.some((key) => SMALL_FIELD.test(key)) ||
      STORE_METHODS.givesLittle.test(name) ||
      !(wanted & (T.TEXT | T.ITEMS))
    )
      return undefined;
    const { stored, argument } = this.sizes;
    if (stored !== undefined)
      return input(lifeline, state, flow, 'stored', keys, { bytes: stored, limitedBy: '--stored-size' });
    const size = { bytes: argument, limitedBy: "the assumed size of a server's reply" };
    return lifeline.kind === 'export'
      ? input(lifeline, state, precede(flow, { doubt: 1 }), 'stored', keys, size)
      : undefined;
  }

  private ofCaller(lifeline: Lifeline, index: number, state: State): Input | undefined {
    const { keys } = state.path;
    // Under a private name, it is the package's own state that a caller handed back.
    if (!(state.wanted & OFFERED) || keys.some((key) => key.startsWith('_'))) return undefined;
    const size = { bytes: this.sizes.argument, limitedBy: "the assumed size of a library's argument" };
    const flow = lifeline.isInner ? precede(state.flow, { doubt: 1 }) : state.flow;
    return input(lifeline, state, flow, 'argument', [String(index), ...keys], size);
  }

  private ofRequest(lifeline: Lifeline, type: Api, state: State): Input | undefined {
    const { keys } = state.path;
    const found = inputRowAt(type, keys);
    if (!found) return undefined;
    const { row, inside } = found;
    const { route, registration, limits } = lifeline;
    if (row.notOnGet && /^(?:GET|HEAD)$/.test(route?.method ?? '')) return undefined;

    let { wanted, flow } = state;
    const allowed =
      row.part === 'params' && route ? limitAt(parameterBounds(route.path, keys, registration.site), keys) : undefined;
    const valid = allowed && within(allowed, wanted, flow.tags);
    if (valid) [wanted, flow] = [valid.wanted, precede(flow, valid.flow)];
    const keepsPaths =
      row.shape === 'fileName' && limits.some(({ call }) => call && optionsAt(call, '0.preservePath').length > 0);
    if (!(wanted & (row.shape && !keepsPaths ? OFFERED_BY[row.shape] : OFFERED))) return undefined;
    // A path in a queued message is mostly one that the publisher, a service of one's own, has made.
    const doubt = row === QUEUED && !(state.wanted & ~T.PATH_FORMS) ? MAX_DOUBT : 0;
    flow = precede(flow, { alphabet: row.alphabet ?? ANY_CHARACTER, doubt });
    if (row.shape === 'savedUpload' && !flow.gathered) return input(lifeline, state, flow, row.part, [], ONE_CHUNK);
    if (row.shape !== 'chunks')
      return input(
        lifeline,
        state,
        flow,
        row.part,
        inside,
        asDeployed(this.sizes, row.part, sizeOn(lifeline, row, inside, this.headLimits)),
      );

    const limit = flow.gathered ? flow.streamLimit : undefined;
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

/** The innermost row on the path that marks input, and the rest of the path. */
function inputRowAt(type: Api, keys: readonly string[]): { row: InputRow; inside: string[] } | undefined {
  let found;
  let api: Api | undefined = type;
  for (let depth = 0; api; api = depth < keys.length ? api.member(keys[depth++] ?? '') : undefined) {
    const row = api.rows.find((candidate) => candidate.input)?.input;
    if (row) found = { row, inside: keys.slice(depth) };
  }
  return found;
}

/** A body's size is that of the most generous parser that can give the part in question. */
function sizeOn({ limits, route }: Lifeline, row: InputRow, inside: string[], head: SetLimit[]): Size {
  if (row.shape === 'fileName' || row.shape === 'filePath') return row;
  if (row.part !== 'body' && row.part !== 'message' && row.part !== 'upload') {
    const each = row.part === 'params' && isPlainParameter(route?.path ?? '', inside);
    return (
      largestOf(each ? limits.filter(({ row: { of } }) => of === 'params') : [], row) ?? largestOf(head, row) ?? row
    );
  }
  const hasFields = inside.some((key) => key !== DEEP && key !== ELEMENT);
  const fitting = limits.filter(({ row: { format, of } }) => {
    if (of === 'head' || of === 'params') return false;
    if (row.part === 'upload') return format === 'multipart' && of !== 'fields';
    return of !== 'files' && (!hasFields || (format !== 'text' && format !== 'raw'));
  });
  return largestOf(fitting, row) ?? row;
}

/** As against a wildcard. */
const isPlainParameter = (route: string, [name = ELEMENT]: string[]): boolean =>
  /^\w+$/.test(name) || !route.includes('*');

function largestOf(limits: SetLimit[], row: InputRow): Size | undefined {
  const [largest] = limits.toSorted((a, b) => b.bytes - a.bytes);
  if (!largest) return undefined;
  const limitedBy = `the ${largest.isDefault ? 'default ' : ''}limit of ${largest.row.name}`;
  const site = largest.isDefault ? undefined : largest.site;
  return { bytes: largest.bytes, limitedBy, site, admittedAt: largest.site, format: largest.row.format ?? row.format };
}

function input(
  lifeline: Lifeline,
  state: State,
  flow: Flow,
  part: InputSource['part'],
  path: readonly string[],
  { bytes: admitted, limitedBy, format, site, admittedAt }: Size,
): Input {
  const available = flow.expanded ? Infinity : admitted;
  const isChecked =
    flow.boundAt && (flow.maxLength < available || flow.maxCount < available || flow.maxValue < Infinity);
  const fields = path.length > 0 ? path : (flow.fields ?? []);
  return {
    lifeline,
    bytes: Math.min(available, flow.maxLength),
    maxCount: flow.maxCount,
    maxValue: Math.min(flow.maxValue, 10 ** Math.min(flow.maxLength, 400)),
    limitedBy: isChecked ? A_CHECK : flow.expanded ? 'nothing: it is decompressed' : limitedBy,
    limitAt: isChecked ? flow.boundAt : flow.expanded ? undefined : site,
    admittedAt: isChecked ? flow.boundAt : flow.expanded ? undefined : admittedAt,
    alphabet: flow.alphabet,
    picks: flow.picks,
    form: flow.form,
    prefix: flow.prefix,
    isDecoded: flow.decoded,
    doubt: flow.doubt,
    source: {
      part,
      path: fields.filter((key) => key !== DEEP),
      maxBytes: Number.isFinite(admitted) ? admitted : null,
      ...(format && { format }),
    },
    trace: () => traceOf(state, PART_NAMES[part], lifeline.registration.site),
  };
}
