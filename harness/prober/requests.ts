/** Guesses at a request. The scan knows the route and the field; the rest is taken from the code's words. */
import type { InputSource, Lifeline } from '../../analyzer/result.js';
import type { Case, Plan, Words } from '../plan.js';
import { isSocket } from '../protocols.js';
import { distinct, INPUT, interleave, nest, toPort, type Carrier } from './carrier.js';
import { escapeIn, exchange, headBytes, type Request } from './http.js';
import { asText, MOST_BYTES, type Payload, type Value } from './payload.js';
import { thenReading } from './second-requests.js';

/** Puts a value into a request that is otherwise complete. */
type Placing = (request: Request, value: Value) => Request;
type Fields = Record<string, string>;

const HEAD_LIMIT = 16 * 1024;
const MOST_WORDS = 12;
const PARAMETER = /:(\w+)(?:\([^)]*\))?[?*+]?|\{?\*\w*\}?/g;
const UNPRINTABLE = /[^!-~]/gu;
const IN_SEGMENT = /[^!-~]|[#%/?\\]/gu;
const IN_FIELD = /[^ -~]|[#%&+;=]/gu;

export function requestsTo(portIndex: number, item: Case, plan: Plan, payload: Payload): Carrier[] {
  const { finding, lifelines, words } = item;
  const guesses = finding.inputs.map((source) => {
    const lifeline = lifelines.find(({ id }) => id === source.lifelineId);
    if (!lifeline?.route || isSocket(lifeline)) return [];
    const { route } = lifeline;
    const methods = methodsOf(route, source, finding.rule);
    const placings = payload.contentType ? [asBody(payload.contentType)] : placingsOf(source, route.path, words);
    return placings.flatMap((place) =>
      methods.flatMap((method) =>
        urlsOf(route.path, words).flatMap((url) => {
          const hasBody = method === 'POST' || method === 'PUT';
          const request = { method, url, headers: plan.headers, body: hasBody ? '' : undefined };
          const make = (value: Value): Request => place(request, value);
          const first = carrierOf(make, source, portIndex, plan);
          return source.readBy ? thenReading(first, make, source, portIndex, item, plan) : [first];
        }),
      ),
    );
  });
  return distinct(interleave(guesses));
}

export function methodsOf({ method }: NonNullable<Lifeline['route']>, { part }: InputSource, rule: string): string[] {
  if (method !== 'ALL') return [method];
  if (part === 'body' || part === 'upload') return ['POST', 'PUT'];
  return rule === 'file-write' ? ['PUT', 'POST', 'GET'] : ['GET', 'POST'];
}

/** A handler that takes every request tells them apart itself, by the paths that it spells out. */
export function urlsOf(path: string, words: Words): string[] {
  return path.endsWith('/*') ? [path, ...pathsIn(words).map((text) => path.slice(0, -2) + text)] : [path];
}

export const pathsIn = ({ strings }: Words): string[] =>
  strings.filter((text) => /^\/[\w./-]+$/.test(text)).slice(0, MOST_WORDS);

/** What to send beside a field: nothing, or the others that the handler may want before it looks at this one. */
export const companyOf = ({ properties }: Words): Fields[] => [
  {},
  Object.fromEntries(properties.slice(0, 3 * MOST_WORDS).map((name) => [name, sampleOf(name)])),
];

export const filled = (url: string, fill: (name?: string) => string | undefined = () => undefined): string =>
  url.replace(PARAMETER, (_, name?: string) => fill(name) ?? (name ? '1' : ''));

export function placingsOf({ part, path, format }: InputSource, route: string, words: Words): Placing[] {
  const names = words.strings.filter((text) => /^[a-z][\w-]*$/i.test(text));
  const [first = '[]', ...rest] = path;
  const guessed = [...new Set([...names, ...words.properties])].slice(0, 2 * MOST_WORDS);
  const paths = first === '[]' ? ['a', ...guessed].map((name) => [name, ...rest]) : [path];
  const each = (place: (fields: string[], others: Fields) => Placing): Placing[] =>
    companyOf(words).flatMap((others) => paths.map((fields) => place(fields, others)));

  switch (part) {
    case 'url':
      return [inPath(UNPRINTABLE), inPath(IN_SEGMENT), inPath(/[^!-~]|\./gu), ...each(inQuery)];
    case 'query':
      return each(inQuery);
    case 'params':
      return [IN_SEGMENT, UNPRINTABLE].map((special) =>
        inParameter(route.includes(`:${first}`) ? first : undefined, special),
      );
    case 'headers':
      return paths.flatMap(([name = '']) => ['', 'Bearer '].map((scheme) => inHeader(name, (text) => scheme + text)));
    case 'cookies':
      return paths.map(([name]) => inHeader('cookie', (text) => `${name}=${escapeIn(text, /[^!-~]|[%;",]/gu)}`));
    case 'upload':
      return ['file', ...guessed].map((name) => inUpload(name, /name$/i.test(path.at(-1) ?? '')));
    default: {
      const whole = [
        'text/plain',
        'application/octet-stream',
        'application/json',
        ...words.strings.filter(isMediaType),
      ];
      const structured = format === 'form' ? [...each(inForm), ...each(inJson)] : [...each(inJson), ...each(inForm)];
      if (first !== '[]')
        return [
          ...structured,
          ...words.properties
            .slice(0, MOST_WORDS)
            .filter((name) => name !== first)
            .map((name) => inBoth(path, name)),
        ];
      return [...(format === 'json' ? [inJson(path, {})] : []), ...whole.map(asBody), ...structured];
    }
  }
}

const isMediaType = (text: string): boolean => /^(?:text|application)\/[\w.+-]+$/.test(text);

function sampleOf(name: string): string {
  if (/mail/i.test(name)) return 'a@example.com';
  return /id$|count|limit|page|size/i.test(name) ? '1' : 'Example1';
}

const inPath =
  (special: RegExp): Placing =>
  (request, value) => ({
    ...request,
    url: filled(request.url).replace(/\/?$/, '/') + escapeIn(asText(value), special),
  });

const inParameter =
  (wanted: string | undefined, special: RegExp): Placing =>
  (request, value) => ({
    ...request,
    url: filled(request.url, (name) => (!wanted || name === wanted ? escapeIn(asText(value), special) : undefined)),
  });

const inQuery =
  (fields: string[], others: Fields): Placing =>
  (request, value) => ({
    ...request,
    url: `${filled(request.url)}${filled(request.url).includes('?') ? '&' : '?'}${formOf(fields, others, value)}`,
  });

const inHeader =
  (name: string, spell: (text: string) => string): Placing =>
  (request, value) => ({
    ...request,
    url: filled(request.url),
    headers: { ...request.headers, [name]: spell(asText(value)) },
  });

const asBody =
  (type: string): Placing =>
  (request, value) => ({
    ...inHeader('content-type', () => type)(request, ''),
    body: Buffer.isBuffer(value) ? value : asText(value),
  });

const inJson =
  (fields: string[], others: Fields): Placing =>
  (request, value) =>
    asBody('application/json')(request, JSON.stringify(nest(fields, value, others)));

/** The work may be on a pair of fields, as an edit distance is. */
const inBoth =
  (fields: string[], other: string): Placing =>
  (request, value) =>
    asBody('application/json')(request, JSON.stringify(nest(fields, value, { [other]: value })));

const inForm =
  (fields: string[], others: Fields): Placing =>
  (request, value) =>
    asBody('application/x-www-form-urlencoded')(request, formOf(fields, others, value));

const inUpload =
  (field: string, asName: boolean): Placing =>
  (request, value) => {
    const disposition = `form-data; name="${field}"; filename="${asName ? asText(value) : 'a.txt'}"`;
    const head = `--part\r\nContent-Disposition: ${disposition}\r\nContent-Type: text/plain\r\n\r\n`;
    const content = asName ? 'a' : Buffer.isBuffer(value) ? value : asText(value);
    const body = Buffer.concat([head, content, '\r\n--part--\r\n'].map((piece) => Buffer.from(piece)));
    return asBody('multipart/form-data; boundary=part')(request, body);
  };

/** Nested fields as `qs` reads them, and a list as the same field repeated. */
function formOf([first = '', ...rest]: string[], others: Fields, value: Value): string {
  const escape = (text: Value): string => escapeIn(asText(text), IN_FIELD).replaceAll(' ', '+');
  const name = first + rest.map((key) => (key === '[]' ? key : `[${key}]`)).join('');
  const values = Array.isArray(value) ? (value as Value[]) : [value];
  const own = first === '{}' ? [`${escape(value)}=a`] : values.map((one) => `${name}=${escape(one)}`);
  const beside = Object.entries(others).filter(([other]) => other !== first);
  return [...own, ...beside.map(([other, text]) => `${other}=${escape(text)}`)].join('&');
}

export function describe({ method, url, headers, body }: Request, plan: Plan): string {
  // The user's own headers may hold a login, and a report may be public.
  const added = Object.entries(headers).filter(([name, text]) => plan.headers[name] !== text);
  return [`${method} ${url}`, ...added.map((header) => header.join(': ')), ...(body ? [`body ${body}`] : [])].join(
    ', ',
  );
}

export function carrierOf(
  make: (value: Value) => Request,
  source: InputSource,
  portIndex: number,
  plan: Plan,
): Carrier {
  const hasBody = source.part === 'body' || source.part === 'upload';
  return {
    written: describe(make(INPUT), plan),
    fits(value) {
      const request = make(value);
      const limit = source.maxBytes ?? MOST_BYTES;
      if (!hasBody) return headBytes(request) <= limit;
      return headBytes(request) <= HEAD_LIMIT && Buffer.byteLength(request.body ?? '') <= Math.min(limit, MOST_BYTES);
    },
    carry: (value) =>
      toPort(
        portIndex,
        async (port, signal, session) => (await exchange(session.applyTo(make(value)), port, signal)).answer,
      ),
  };
}
