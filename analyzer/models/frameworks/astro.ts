/** Astro: endpoints, pages, middleware and actions. */
import type { BodyLimit, Row } from '../row.js';
import { requestEvent, wholeBody } from './fetch.js';

export const ASTRO_CONTEXT = 'astro#Context:';

export const ACTION_LIMIT: BodyLimit = {
  name: "Astro's actionBodySizeLimit",
  option: '0.security.actionBodySizeLimit',
  bytes: 2 ** 20,
};

export const ASTRO: Row[] = [
  ...requestEvent(ASTRO_CONTEXT),
  { api: `${ASTRO_CONTEXT}{redirect,rewrite}`, flows: [], answers: true },
  { api: 'astro#Input:', input: wholeBody('json') },
  { api: 'astro/config:defineConfig', flows: ['0 -> result'] },
  { api: 'astro/middleware:defineMiddleware', flows: ['0 -> result'] },
  { api: 'astro/middleware:sequence', flows: ['* -> result[]'] },
  { api: 'astro/actions:defineAction', flows: ['0 -> result'] },
  { api: '{astro/zod:,astro/{schema,content}:z}', is: 'zod:' },
];
