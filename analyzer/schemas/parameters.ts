import type { Bound } from '../models/limit.js';
import type { Site } from '../project/site.js';
import { canSpell } from '../regex/alphabet.js';
import { acceptedBy } from '../regex/language.js';
import { allOf, ofLength, textOver, under } from './shape.js';

/** Express, Fastify and Koa write `:id(\d+)`, and Hono `:id{\d+}`. */
const CONSTRAINED = /:(\w+)[({](.+?)[)}](?=[/?.]|$)/g;

/** What a route's own pattern allows the parameter at `fields` to be. */
export function parameterBounds(path: string, fields: readonly string[], site: Site): Bound[] {
  const [, , source] = [...path.matchAll(CONSTRAINED)].find(([, name]) => name === fields.at(-1)) ?? [];
  if (source === undefined) return [];
  const { alphabet, maxLength } = acceptedBy(`^(?:${source})$`, 'i');
  // The pattern is tried before the parameter is decoded.
  const spelling = canSpell(alphabet, '%') ? [] : [textOver(alphabet)];
  return under(fields, allOf([...spelling, ofLength(maxLength, site)])).bounds;
}
