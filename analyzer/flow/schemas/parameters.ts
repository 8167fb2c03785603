import type { Lifeline } from '../../lifelines/lifeline.js';
import { canSpell } from '../../regex/alphabet.js';
import { acceptedBy } from '../../regex/language.js';
import { allOf, ofLength, textOver, under } from './shape.js';
import type { Bound } from './shape.js';

/** Express, Fastify and Koa write `:id(\d+)`, and Hono `:id{\d+}`. */
const CONSTRAINED = /:(\w+)[({](.+?)[)}](?=[/?.]|$)/g;

/** What the route's own pattern allows the parameter at `fields` to be. */
export function parameterBounds({ route, registration }: Lifeline, fields: readonly string[]): Bound[] {
  const [, , source] = [...(route?.path ?? '').matchAll(CONSTRAINED)].find(([, name]) => name === fields.at(-1)) ?? [];
  if (source === undefined) return [];
  const { alphabet, maxLength } = acceptedBy(`^(?:${source})$`, 'i');
  // The pattern is tried before the parameter is decoded.
  const spelling = canSpell(alphabet, '%') ? [] : [textOver(alphabet)];
  return under(fields, allOf([...spelling, ofLength(maxLength, registration.site)])).bounds;
}
