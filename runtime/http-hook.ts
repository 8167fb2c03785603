import type { IncomingMessage, ServerResponse } from 'node:http';
import { Server } from 'node:net';
import { apply, replace } from './patch.js';

/** Runs before a server's own listeners, which get the request when, and if, it calls `proceed`. */
export type RequestInterceptor<Response = ServerResponse> = (
  request: IncomingMessage,
  response: Response,
  proceed: () => void,
) => void;

/** Intercepts the requests of every http, https and http2 server in the process. An upgrade has no response. */
export function interceptRequests(interceptor: RequestInterceptor<ServerResponse | undefined>): void {
  replace(
    Server.prototype,
    'emit',
    (emit) =>
      function (this: Server, ...args) {
        const [event, request, response] = args;
        const isUpgrade = event === 'upgrade' && response !== undefined && request?.socket === response;
        if (!isUpgrade && !isRequest(event, response)) return apply(emit, this, args);
        let heard = true;
        interceptor(request, isUpgrade ? undefined : response, () => (heard = apply(emit, this, args)));
        return heard;
      },
  );
}

export function isRequest(event: unknown, response?: Partial<ServerResponse>): boolean {
  return (event === 'request' || event === 'checkContinue') && typeof response?.writeHead === 'function';
}
