/** One HTTP request to the target, and to nothing else. */
import { request } from 'node:http';

export interface Request {
  method: string;
  /** Sent as it is: no `..` is resolved. */
  url: string;
  headers: Record<string, string>;
  body?: string | Buffer;
}

/** What Node's client adds: the request line's trimmings, `Host`, `Connection` and `Content-Length`. */
const OWN_HEAD_BYTES = 100;

export const headBytes = ({ url, headers }: Request): number =>
  OWN_HEAD_BYTES + url.length + Object.entries(headers).flat().join(': ').length;

/** Resolves to what happened, in words. Redirects are not followed. */
export function send({ method, url, headers, body }: Request, port: number, signal: AbortSignal): Promise<string> {
  return new Promise<string>((resolve, reject) => {
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const options = { host: '127.0.0.1', port, method, path: url, headers: { ...headers, ...length }, agent: false };
    request({ ...options, signal }, (response) => {
      const { statusCode, headers: { location } } = response; // prettier-ignore
      const answer = `answered ${statusCode}${location ? ` (to ${location.slice(0, 80)})` : ''}`;
      response
        .on('close', () => resolve(answer))
        .on('error', reject)
        .resume();
    })
      .on('error', reject)
      .end(body);
  }).catch((error: NodeJS.ErrnoException) => `did not answer (${error.code})`);
}

/** Escapes as little as it can, since every byte counts against the limit. */
export const escapeIn = (text: string, special: RegExp): string =>
  text.replace(special, (unit) => Buffer.from(unit).toString('hex').replace(/../g, '%$&'));
