/** A server that is built many times may mount one router each time, behind the same libraries with the same options. */
import { fieldsOf, singlesIn } from '../evaluate/constants.js';
import type { Registration } from '../evaluate/registrations.js';
import { membersOf, Obj, Unknown } from '../evaluate/values.js';
import type { Single, Value } from '../evaluate/values.js';
import { memoized } from '../memoized.js';
import { idOf } from '../project/site.js';
import type { Lifeline } from './lifeline.js';

/** How far into a library's options their likeness is judged. What lies deeper has to be the very same. */
const DEPTH = 3;

/** Gives each thing a number of its own. */
type Numbering = (thing: unknown) => number;

function spelled(value: Value, depth: number, numberOf: Numbering): string {
  const ofOne = (one: Single): string => {
    if (!(one instanceof Obj || one instanceof Unknown)) return String(one);
    if (depth === 0) return `#${one.born}`;
    if (one instanceof Unknown) {
      const { site, api, text, key, call } = one;
      return `${numberOf(site)} ${numberOf(api)}.${text ?? key} ${numberOf(call?.api)}(${call?.args.map(inner)})`;
    }
    if (one.code) return `${idOf(one.site)}[${one.captures?.map((slot) => inner(slot.value))}]`;
    return `${one.pattern ?? ''}{${Array.from(fieldsOf(one), ([key, field]) => `${key}:${inner(field.value)}`)}}`;
  };
  const inner = (part: Value): string => spelled(part, depth - 1, numberOf);
  return membersOf(value).map(ofOne).join('|');
}

const isOfLibraries = ({ items, guard }: Registration): boolean =>
  !guard && singlesIn(items).every((item) => item instanceof Unknown && item.real === undefined);

/** Keeps the first of the lifelines that get to one handler by the same steps. */
export function withoutRemounts(lifelines: Lifeline[]): Lifeline[] {
  let count = 0;
  const numberOf: Numbering = memoized(() => count++);
  const stepOf = memoized((one: Registration) =>
    numberOf(isOfLibraries(one) ? `${idOf(one.site)} ${one.items.map((item) => spelled(item, DEPTH, numberOf))}` : one),
  );
  const ways = new Map<string, Lifeline>();
  for (const lifeline of lifelines) {
    const way = `${lifeline.name} ${lifeline.chain.map((one) => (one === lifeline.registration ? numberOf(one) : stepOf(one)))}`;
    if (!ways.has(way)) ways.set(way, lifeline);
  }
  return [...ways.values()];
}
