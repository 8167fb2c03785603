/** Regexes, run by the analyzer's own matcher. */
import { memoized } from '../../memoized.js';
import { exampleOf } from '../../regex/example.js';
import { Matcher } from '../../regex/matcher.js';
import { parsePattern } from '../../regex/pattern.js';
import { OUTCOME } from '../meter.js';
import type { Meter } from '../meter.js';
import { NS } from '../prices.js';
import { Box, stateOf, UNSEEN } from '../things.js';
import type { Value } from '../things.js';
import type { BuiltIn, Members, World } from '../world.js';

export interface Regex {
  source: string;
  flags: string;
}

export interface Match {
  index: number;
  /** The whole match, and then each group's. */
  texts: [string, ...(string | undefined)[]];
  names: readonly (string | null)[];
}

interface Prepared {
  matcher: Matcher;
  names: Match['names'];
  examples: string[] | undefined;
}

const STEPS_TO_COMPILE = 2000;
/** Backtracking is the business of the rule `redos`, so a match is priced at no more than this for each character. */
const STEPS_FOR_A_CHARACTER = 8;
const EXAMPLES = 6;

/** By flags and then source. A key joined from the two would be copied and hashed for each match. */
const compiledIn = memoized(
  (meter: Meter) => memoized((flags: string) => memoized((source: string) => compile(meter, source, flags))),
  new WeakMap(),
);

function compile(meter: Meter, source: string, flags: string): Prepared | undefined {
  meter.spent += STEPS_TO_COMPILE + 20 * source.length;
  const pattern = parsePattern(source, flags);
  return pattern && { matcher: new Matcher(pattern), names: pattern.names, examples: undefined };
}

function prepare({ meter }: World, { source, flags }: Regex): Prepared {
  const found = compiledIn(meter)(flags)(source);
  if (!found) throw new SyntaxError('Invalid regular expression');
  return found;
}

export function regexOf(world: World, source: string, flags: string): Box<Regex> {
  const made = world.box('RegExp', { source, flags });
  made.hide('lastIndex', 0);
  return made;
}

export const isRegex = (value: Value): value is Box<Regex> => value instanceof Box && value.kind === 'RegExp';

export function matchFrom(world: World, regex: Regex, text: string, start: number): Match | undefined {
  const { meter } = world;
  const found = prepare(world, regex);
  const { steps, bounds } = found.matcher.find(text, start, meter.limit - meter.steps);
  meter.toil(steps);
  meter.charge(Math.min(steps, STEPS_FOR_A_CHARACTER * (text.length - start + 1)), NS.regexStep);
  meter.cover(meter.call, bounds ? OUTCOME.truthy : OUTCOME.falsy);
  if (meter.hints && start === 0) {
    found.examples ??= [
      ...new Set(Array.from({ length: EXAMPLES }, (_, n) => exampleOf(regex.source, regex.flags, n))),
    ];
    for (const example of found.examples) meter.hint(text, example);
  }
  if (!bounds) return undefined;
  const texts = bounds.map((pair) => pair && text.slice(...pair)) as Match['texts'];
  return { index: bounds[0]?.[0] ?? 0, texts, names: found.names };
}

export function* matchesIn(world: World, regex: Regex, text: string): Generator<Match> {
  for (let start = 0, match; start <= text.length && (match = matchFrom(world, regex, text, start));) {
    yield match;
    start = match.index + Math.max(1, match.texts[0].length);
  }
}

export function groupsOf(world: World, { names, texts }: Match): Value {
  const named = names.flatMap((name, index) => (name === null ? [] : [[name, texts[index + 1]] as const]));
  return named.length > 0 ? world.object(Object.fromEntries(named)) : undefined;
}

export function resultOf(world: World, match: Match, input: string): Value {
  const list = world.list(match.texts);
  for (const [key, value] of Object.entries({ index: match.index, input, groups: groupsOf(world, match) }))
    list.hide(key, value);
  return list;
}

export function exec(world: World, self: Value, text: string): Value {
  const regex = stateOf<Regex>(self, 'RegExp');
  const goesOn = /[gy]/.test(regex.flags);
  const start = goesOn ? Math.max(0, Math.trunc(world.number(world.get(self, 'lastIndex'))) || 0) : 0;
  const match = start > text.length ? undefined : matchFrom(world, regex, text, start);
  if (goesOn) world.set(self, 'lastIndex', match ? match.index + match.texts[0].length : 0);
  // A loop of matches gets nearer to the end of its text, though no comparison says so.
  if (goesOn) world.meter.noteGap(world.meter.call, text.length - start);
  return match ? resultOf(world, match, text) : null;
}

const FLAGS = { global: 'g', ignoreCase: 'i', multiline: 'm', dotAll: 's', unicode: 'u', sticky: 'y' };

const methods: Members = {
  exec: (world, self, [text]) => exec(world, self, world.text(text)),
  test: (world, self, [text]) => exec(world, self, world.text(text)) !== null,
  toString: (_: World, self: Value) => (isRegex(self) ? `/${self.state.source}/${self.state.flags}` : UNSEEN),
  source: { get: (_, self) => stateOf<Regex>(self, 'RegExp').source || '(?:)' },
  flags: { get: (_, self) => stateOf<Regex>(self, 'RegExp').flags },
};
for (const [name, flag] of Object.entries(FLAGS))
  methods[name] = { get: (_, self): Value => stateOf<Regex>(self, 'RegExp').flags.includes(flag) };

export const REGEXES: Record<string, BuiltIn> = {
  RegExp: {
    call(world, _, [pattern, flags]) {
      const given = isRegex(pattern) ? pattern.state : { source: world.text(pattern ?? ''), flags: '' };
      world.meter.charge(given.source.length, NS.character);
      return regexOf(world, given.source, flags === undefined ? given.flags : world.text(flags));
    },
    statics: { escape: (world, _, [text]) => world.text(text).replace(/[^\w\s]/g, '\\$&') },
    methods,
  },
};
