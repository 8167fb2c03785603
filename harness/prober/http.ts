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

/** Resolves to what happened, in words. Redirects are not followed. */
export function send({ method, url, headers, body }: Request, port: number, signal: AbortSignal): Promise<string> {
  return new Promise<string>((resolve, reject) => {
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const options = { host: LOOPBACK, port, method, path: url, headers: { ...headers, ...length }, agent: false };
    request({ ...options, signal }, (response) => {
      response
        .on('close', () => resolve(answerOf(response)))
        .on('error', reject)
        .resume();
    })
      .on('error', reject)
      .end(body);
  }).catch(failureOf);
}

export const answerOf = ({ statusCode, headers: { location } }: IncomingMessage): string =>
  `answered ${statusCode}${location ? ` (to ${location.slice(0, 80)})` : ''}`;

export const failureOf = ({ code, message }: NodeJS.ErrnoException): string => `${NO_ANSWER} (${code ?? message})`;

/** Escapes as little as it can, since every byte counts against the limit. */
export const escapeIn = (text: string, special: RegExp): string =>
  text.replace(special, (unit) => Buffer.from(unit).toString('hex').replace(/../g, '%$&'));
