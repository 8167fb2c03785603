/** One HTTP request to the target, and to nothing else. */
import { request, type IncomingMessage } from 'node:http';

export interface Request {
  method: string;
  /** Sent as it is: no `..` is resolved. */
  url: string;
  headers: Record<string, string>;
  body?: string | Buffer;
}

export const LOOPBACK = '127.0.0.1';
export const NO_ANSWER = 'did not answer';

/** What Node's client adds: the request line's trimmings, `Host`, `Connection` and `Content-Length`. */
const OWN_HEAD_BYTES = 100;

export const headBytes = ({ url, headers }: Request): number =>
  OWN_HEAD_BYTES + url.length + Object.entries(headers).flat().join(': ').length;

export interface Reply {
  /** What happened, in words. The others are set only if there was a reply. */
  answer: string;
  status?: number;
  cookies?: string[];
  location?: string;
  /** Its body, if that is short and JSON. */
  data?: unknown;
}

const LONGEST_READ = 2 ** 16;

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Redirects are not followed. */
export function exchange({ method, url, headers, body }: Request, port: number, signal: AbortSignal): Promise<Reply> {
  return new Promise<Reply>((resolve, reject) => {
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const options = { host: LOOPBACK, port, method, path: url, headers: { ...headers, ...length }, agent: false };
    request({ ...options, signal }, (response) => {
      const { statusCode: status, headers: { location, 'set-cookie': cookies } } = response; // prettier-ignore
      let text = '';
      response
        .setEncoding('utf8')
        .on('data', (chunk: string) => (text += text.length < LONGEST_READ ? chunk : ''))
        .on('close', () => resolve({ answer: answerOf(response), status, cookies, location, data: jsonIn(text) }))
        .on('error', reject);
    })
      .on('error', reject)
      .end(body);
  }).catch((error: NodeJS.ErrnoException) => ({ answer: failureOf(error) }));
}

export const answerOf = ({ statusCode, headers: { location } }: IncomingMessage): string =>
  `answered ${statusCode}${location ? ` (to ${location.slice(0, 80)})` : ''}`;

export const failureOf = ({ code, message }: NodeJS.ErrnoException): string => `${NO_ANSWER} (${code ?? message})`;

/** Escapes as little as it can, since every byte counts against the limit. */
export const escapeIn = (text: string, special: RegExp): string =>
  text.replace(special, (unit) => Buffer.from(unit).toString('hex').replace(/../g, '%$&'));
