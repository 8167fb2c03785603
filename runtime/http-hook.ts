import type { IncomingMessage, ServerResponse } from 'node:http';
import { Server } from 'node:net';
import { apply, replace } from './patch.js';

/** Runs before a server's own listeners, which get the request when, and if, it calls `proceed`. */
export type RequestInterceptor = (request: IncomingMessage, response: ServerResponse, proceed: () => void) => void;

/** Intercepts the requests of every http, https and http2 server in the process. The latest interceptor runs first. */
export function interceptRequests(interceptor: RequestInterceptor): void {
  replace(
    Server.prototype,
    'emit',
    (emit) =>
      function (this: Server, ...args) {
        const [event, request, response] = args;
        if (!isRequest(event, response)) return apply(emit, this, args);
        let heard = true;
        interceptor(request, response, () => (heard = apply(emit, this, args)));
        return heard;
      },
  );
}

export function isRequest(event: unknown, response?: Partial<ServerResponse>): boolean {
  return (event === 'request' || event === 'checkContinue') && typeof response?.writeHead === 'function';
}
