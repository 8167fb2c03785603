/** Carries a witness. It is a whole request or call, so nothing but the path has to be guessed. */
import type { InputSource } from '../../analyzer/result.js';
import type { Move } from '../agent/protocol.js';
import type { Case, Launch, Plan } from '../plan.js';
import { isSocket } from '../protocols.js';
import { write } from './calls.js';
import { INPUT, type Carrier } from './carrier.js';
import type { Request } from './http.js';
import { messagesTo } from './messages.js';
import { asText, bytesOf, MOST_BYTES, Parts, type Payload, type Value } from './payload.js';
import { carrierOf, filled, methodsOf, urlsOf } from './requests.js';

type Data = Parts['data'];

const MEDIA_TYPES = { raw: 'application/octet-stream', text: 'text/plain', form: 'application/x-www-form-urlencoded' };

/** What a value holds for each part. `INPUT` stands for the one part, or else for a record of them. */
function dataIn(value: Value, names: string[]): Data {
  if (value instanceof Parts) return value.data;
  return Object.fromEntries(
    names.map((name) => [name, names.length === 1 ? INPUT : `${INPUT}[${JSON.stringify(name)}]`]),
  );
}

const textsIn = (fields: unknown): [string, string][] =>
  Object.entries(typeof fields === 'object' ? (fields ?? {}) : {}).map(([name, value]) => [
    name,
    asText(value as Value),
  ]);

const encoded = (fields: unknown): string =>
  typeof fields === 'string' ? fields : String(new URLSearchParams(textsIn(fields)));

function placed(
  request: Request,
  { url, query, params, headers, cookies, body }: Data,
  { format, part }: InputSource,
  isJson: boolean,
): Request {
  const parameters = new Map(textsIn(params));
  const fill = (name = ''): string | undefined =>
    typeof params === 'string'
      ? `${params}.${name}`
      : parameters.has(name)
        ? encodeURIComponent(parameters.get(name) ?? '')
        : undefined;
  const path = filled(request.url, fill) + (typeof url === 'string' ? encodeURI(Buffer.from(url).toString()) : '');
  const kind = part === 'body' && format && format in MEDIA_TYPES ? (format as 'raw') : undefined;
  const cookie = encoded(cookies).replaceAll('&', '; ');
  const sent = kind === ('form' as string) ? encoded(body) : Buffer.isBuffer(body) ? body : asText(body as Value);
  return {
    ...request,
    url: query === undefined ? path : `${path}?${encoded(query)}`,
    headers: {
      ...request.headers,
      ...Object.fromEntries(textsIn(headers)),
      ...(cookie && { cookie }),
      ...(body !== undefined && { 'content-type': kind && !isJson ? MEDIA_TYPES[kind] : 'application/json' }),
    },
    body: body === undefined ? request.body : sent,
  };
}

export function witnessTo(launch: Launch, ports: number[], item: Case, plan: Plan, payload: Payload): Carrier[] {
  const { finding, lifelines, words } = item;
  const [{ witness }, [source]] = [finding, finding.inputs];
  const lifeline = lifelines.find(({ id }) => id === source?.lifelineId);
  if (!witness || !source || !lifeline) return [];
  const names = Object.keys(witness.parts);
  const { steps } = witness;
  if (steps) {
    const movesFor = (value: Value): Move[] =>
      steps.map((step, index) => {
        const args: unknown[] = [];
        for (const [name, arg] of Object.entries(dataIn(value, names)))
          if (name.startsWith(`${index}.`)) args[Number(name.split('.')[1])] = arg;
        return 'get' in step ? step : { ...step, args: Array.from(args) };
      });
    const call: Carrier = {
      written: movesFor(INPUT).reduce(write, 'exports'),
      fits: (value) => bytesOf(value) <= (source.maxBytes ?? MOST_BYTES),
      carry: (value) => (target, signal) => target.call(movesFor(value), signal),
    };
    return launch.kind === 'library' && launch.module === lifeline.export?.module ? [call] : [];
  }
  return ports.flatMap((_, port) => {
    if (isSocket(lifeline)) {
      const whole = { ...item, finding: { ...finding, inputs: [{ ...source, path: [] }] } };
      const inside = (value: Value): Value => dataIn(value, names).message as Value;
      return (names.includes('message') ? messagesTo(port, whole, plan, payload) : []).map(
        ({ written, fits, carry }): Carrier => ({
          written,
          fits: (value) => fits(inside(value)),
          carry: (value) => carry(inside(value)),
        }),
      );
    }
    const { route } = lifeline;
    const isJson = witness.parts.body?.kind === 'json';
    return (route ? methodsOf(route, source, finding.rule) : []).flatMap((method) =>
      urlsOf(route?.path ?? '', words).map((url) => {
        const request = { method, url, headers: plan.headers };
        return carrierOf((value) => placed(request, dataIn(value, names), source, isJson), source, port, plan);
      }),
    );
  });
}
