// A package that exports a request handler, or a function that makes a handler or a server, has no start script.
// Everything that looks like one gets a port of its own, and the prober finds out which reaches the finding.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { setImmediate } from 'node:timers/promises';

type Callable = (...args: unknown[]) => unknown;

const TAKES_REQUEST = /^[^(]*\(\s*_?req(?:uest)?\s*,/i;
const STARTERS = ['listen', 'start', 'serve', 'run'];
const MOST_EXPORTS = 12;

export async function serveHandlers(exported: unknown, factories: boolean): Promise<void> {
  const members = Object.values(Object(exported) as object).slice(0, MOST_EXPORTS);
  for (const value of new Set([exported, ...members])) {
    if (isHandler(value)) serve(value, exported);
    else if (factories && typeof value === 'function')
      for (const args of likelyArguments()) start(attempt(() => make(value as Callable, exported, args)));
    else start(value);
  }
  await setImmediate();
}

function likelyArguments(): unknown[][] {
  const [root, port] = [process.cwd(), Number(process.env.PORT)];
  return [[], [root], [{ root, dir: root, directory: root, path: root, port }], [port], [port, root]];
}

const isHandler = (value: unknown): value is Callable =>
  typeof value === 'function' && TAKES_REQUEST.test(Function.prototype.toString.call(value));

function make(factory: Callable, owner: unknown, args: unknown[]): unknown {
  const hasMethods = Object.getOwnPropertyNames(factory.prototype ?? {}).length > 1;
  return hasMethods ? Reflect.construct(factory, args) : Reflect.apply(factory, owner, args);
}

function start(made: unknown): void {
  if (typeof made === 'function') return serve(made as Callable);
  const methods = Object(made) as Record<string, unknown>;
  const starter = STARTERS.map((name) => methods[name]).find((method) => typeof method === 'function');
  if (starter) return void attempt(() => Reflect.apply(starter, made, [Number(process.env.PORT)]));
  for (const holder of [methods, Object.getPrototypeOf(methods) ?? {}] as object[])
    for (const { value } of Object.values(Object.getOwnPropertyDescriptors(holder)))
      if (isHandler(value)) serve(value, made);
}

function serve(handler: Callable, owner?: unknown): void {
  createServer((request: IncomingMessage, response: ServerResponse) => {
    const next = (): unknown => response.end();
    Reflect.apply(handler, owner, [request, response, next]);
  }).listen();
}

function attempt(guess: () => unknown): unknown {
  try {
    return guess();
  } catch {
    return undefined;
  }
}
