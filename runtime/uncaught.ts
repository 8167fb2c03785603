import { Server } from 'node:net';
import type { Context, Exchange } from './context.js';
import { apply, replace } from './patch.js';
import type { TimeoutError } from './timeout-error.js';

/** By the time that an error is known to be uncaught, the context that it was raised in is gone. */
const contexts = new WeakMap<object, Context>();

export function raised(error: TimeoutError, context: Context): TimeoutError {
  contexts.set(error, context);
  return error;
}

/** Keeps a TimeoutError that nothing catches from ending the process, and answers its request. */
export function surviveTimeouts(): void {
  let isServer = false;
  replace(Server.prototype, 'listen', (listen) => {
    return function (this: Server, ...args) {
      isServer = true;
      return apply(listen, this, args);
    };
  });

  // Not a listener: having one changes what Node does with every other error, and the application's own often exit.
  replace(process, 'emit', (emit) => {
    return function (this: NodeJS.Process, ...args) {
      const [event, error] = args;
      const context = event === 'uncaughtException' || event === 'unhandledRejection' ? contextOf(error) : undefined;
      if (!context) return apply(emit, this, args);
      if (context.exchange) answerUnavailable(context.exchange);
      else if (!isServer && !apply(emit, this, args)) process.exitCode ||= 1;
      return true;
    };
  });
}

/** Libraries wrap the errors that they pass on. */
function contextOf(error: unknown, depth = 5): Context | undefined {
  if (!(error instanceof Error) || depth === 0) return undefined;
  return contexts.get(error) ?? contextOf(error.cause, depth - 1);
}

function answerUnavailable({ request, response }: Exchange): void {
  if (response.writableEnded) return;
  if (response.headersSent) return void response.destroy();
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  // The error may have unwound through the connection's parser.
  if (request.httpVersionMajor === 1) response.setHeader('Connection', 'close');
  response.writeHead(503, { 'Content-Type': 'text/plain' }).end('Service Unavailable\n');
  // Other callbacks of the request may yet try to answer it, which would throw.
  for (const late of ['setHeader', 'appendHeader', 'removeHeader', 'writeHead', 'write', 'end']) {
    Object.defineProperty(response, late, { value: () => response, configurable: true, writable: true });
  }
}
