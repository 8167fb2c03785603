// Names a request by its route, since a query or a path may hold a secret. A probe may call this in the middle of a
// regex, so it runs none.
import { subscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import type { Context } from './context.js';
import type { RequestSummary } from './events.js';

interface ExpressRequest {
  baseUrl?: unknown;
  route?: { path?: unknown };
}

interface Fastify {
  addHook(name: 'onRoute', hook: (route: { url: string }) => void): void;
}

const CHARACTERS_KEPT = 200;
const LONGEST_WORD = 20;
const UNKNOWN = '*';

/** Each pattern with its segments, by their count. */
const fastifyRoutes = new Map<number, Map<string, string[]>>();
let showsUrls = false;
let isLearning = false;

export function showFullUrls(wanted: boolean): void {
  showsUrls = wanted;
}

/** To be called before the program makes its server. */
export function learnRoutes(): void {
  if (isLearning) return;
  isLearning = true;
  subscribe('fastify.initialization', (message) =>
    (message as { fastify: Fastify }).fastify.addHook('onRoute', ({ url }) => {
      const segments = url.split('/');
      fastifyRoutes.set(segments.length, (fastifyRoutes.get(segments.length) ?? new Map()).set(url, segments));
    }),
  );
}

export function summarise({ exchange }: Context): RequestSummary | null {
  if (!exchange) return null;
  const { request, url } = exchange;
  return {
    method: request.method ?? '',
    url: showsUrls ? shortened(url) : routeOf(request, url),
    address: request.socket?.remoteAddress ?? null,
  };
}

/** The pattern that the framework matched, or else the path with all that might be a value left out. */
export function routeOf(request: IncomingMessage, url: string): string {
  const { baseUrl, route } = request as ExpressRequest;
  // A router's mount point is known only as it was spelt in the request.
  if (route?.path !== undefined) return shortened(masked(typeof baseUrl === 'string' ? baseUrl : '') + route.path);
  const path = pathOf(url);
  return shortened(fastifyRouteOf(path) ?? masked(path));
}

export function pathOf(url: string): string {
  const query = url.indexOf('?');
  return url.slice(0, query < 0 ? CHARACTERS_KEPT : Math.min(query, CHARACTERS_KEPT));
}

/** As in Fastify's router, a fixed segment goes before a parameter. */
function fastifyRouteOf(path: string): string | undefined {
  if (fastifyRoutes.size === 0) return undefined;
  const segments = path.split('/');
  let best: { url: string; route: string[] } | undefined;
  for (const [url, route] of fastifyRoutes.get(segments.length) ?? []) {
    if (!route.every((part, index) => part === segments[index] || isParameter(part))) continue;
    const difference = route.findIndex((part, index) => part !== best?.route[index]);
    if (!best || route[difference] === segments[difference]) best = { url, route };
  }
  return best?.url;
}

const isParameter = (segment: string): boolean => segment.includes(':') || segment === '*';

function masked(path: string): string {
  const isShown = (segment: string, index: number): boolean => segment === '' || (index === 1 && isWord(segment));
  return path
    .split('/')
    .map((segment, index) => (isShown(segment, index) ? segment : UNKNOWN))
    .join('/');
}

function isWord(text: string): boolean {
  return text.length <= LONGEST_WORD && [...text].every((letter) => (letter >= 'a' && letter <= 'z') || letter === '-');
}

const shortened = (text: string): string =>
  text.length > CHARACTERS_KEPT ? `${text.slice(0, CHARACTERS_KEPT)}…` : text;
