/** What a request keeps beside the program's own objects. It is all in one object, so that summaries can see it. */
import { CALL } from '../models/catalogue.js';
import type { ApiPath, BodyLimit } from '../models/row.js';
import { both, mapChoice } from './choices.js';
import { callsBehind } from './constants.js';
import { optionsAt } from './endpoints.js';
import { define, own } from './fields.js';
import type { Machine } from './machine.js';
import { inputOfType } from './unknowns.js';
import { ABSENT, Choice, HIDDEN, membersOf, Unknown } from './values.js';
import type { Guard, LibraryCall, Value } from './values.js';

/** Whether the running handler has called `next`, and whether it has sent a reply. */
export const PASSED = `${HIDDEN}passed`;
export const ANSWERED = `${HIDDEN}answered`;
/** The full path of the request's route. */
export const ROUTE = `${HIDDEN}route`;
/** Goes before the kind of body that a parser has taken. */
export const PARSER = `${HIDDEN}parser `;

/** A handler's argument. A type that lasts one request has one value in it. */
export function requestValue(m: Machine, path: ApiPath, call?: LibraryCall): Value {
  if (!path) return m.unknown();
  const type = m.catalogue.at(path);
  const root = type.name === CALL ? (type.base ?? type) : type;
  const known = m.request && root.isPerRequest ? own(m, m.request, root.module) : ABSENT;
  if (known !== ABSENT) return known;
  const made = inputOfType(m, root);
  if (root.isPerRequest) made.real = m.prototypeOf(root);
  else if (made.api && call) made.call = call;
  if (m.request && root.isPerRequest) define(m, m.request, root.module, made);
  m.settings.onlooker?.hands?.(m, made);
  return made;
}

export function notePassing(m: Machine): void {
  if (!m.request) return;
  const { guard } = m.heap;
  const earlier = own(m, m.request, PASSED);
  // A second `next()` under other conditions adds to the ways in which the request goes on.
  const passes = membersOf(earlier).includes(true) ? m.join(earlier, new Choice([true], [guard])) : true;
  define(m, m.request, PASSED, passes);
}

export function noteAnswer(m: Machine): void {
  if (m.request) define(m, m.request, ANSWERED, true);
}

export const kindOf = ({ of, format }: BodyLimit): string => of ?? format ?? '';

/** The first parser of a format takes the body, and later ones never see it, unless it asks for other types. */
export function noteParser(m: Machine, parser: Unknown): void {
  const { request } = m;
  if (!request) return;
  for (const call of callsBehind(parser))
    for (const { limit } of call.rows) {
      if (!limit) continue;
      const key = PARSER + kindOf(limit);
      const taking = optionsAt(call, '0.type').length > 0 ? m.join(parser, ABSENT) : parser;
      define(
        m,
        request,
        key,
        mapChoice(m.heap, own(m, request, key), (one) => (one === ABSENT ? taking : one)),
      );
    }
}

/** All that has held on the way here, in the running call and in those that have led to it. */
export function guardOnTheStack({ heap }: Machine): Guard | undefined {
  let { guard } = heap;
  for (let edge = heap.activation.callers[0]; edge; edge = edge.activation.callers[0]) guard = both(edge.guard, guard);
  return guard;
}

/** Whether the request's path starts with a text or, with `isWhole`, is that text. Undefined unless its route decides that. */
export function pathTest(m: Machine, subject: Value, text: Value, isWhole: boolean): boolean | undefined {
  const isPath =
    subject instanceof Unknown && subject.parent?.api?.member(subject.key)?.rows.some((row) => row.isFullPath);
  const route = isPath && typeof text === 'string' && m.request ? own(m, m.request, ROUTE) : undefined;
  if (typeof route !== 'string' || typeof text !== 'string') return undefined;
  const [fixed = '', open] = route.split(/[:*?]/);
  if (open === undefined) return isWhole ? route === text : route.startsWith(text);
  return !isWhole && fixed.startsWith(text) ? true : text.startsWith(fixed) ? undefined : false;
}
