import {
  copiesFields,
  goesThroughText,
  isOnlyMeasured,
  memoized,
  ITEMS,
  NS,
  sharesCursor,
  sizeOfRound,
} from '../../analyzer/query/index.js';
import type { Input, Iteration, Program, Stall } from '../../analyzer/query/index.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import { apiName, expressApp, nameAt, reached, witnessed } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { suspected } from '../suspects.js';

/** A five-digit number and its comma. */
export const BYTES_PER_ITEM = 6;

const BUILT_IN = /^(?:indexOf|lastIndexOf|includes|concat)$/;
const LISTS_KEYS = /^(?:keys|values|entries)$/;
const MOVES = /^(?:shift|unshift|splice)$/;

/** These compare each item with each of a second list's, or of their own. Lodash's other set functions hash. */
const PAIRWISE: (InputSink & { against: string })[] = [
  { api: '{lodash:{uniqWith,unionWith,xorWith},underscore:{uniq,unique,union}}', against: '0' },
  {
    api: '{lodash:{differenceWith,intersectionWith,pullAll,pullAllWith},underscore:{difference,intersection}}',
    against: '1',
  },
];

export const pairsMs = (outer: number, inner: number, ns: number): number => (outer * inner * ns) / 2 / 1e6;

export const nestedLoop: Rule = {
  id: 'nested-loop',
  title: 'Quadratic work on input',
  reports:
    'A loop, a search such as `indexOf` or `find`, or a copy that goes through a collection from input, once for each ' +
    "item of another or of the same one. Going through each item's own children, or through each group's members, is " +
    'linear and is not reported. Nor is work on a batch or a window of a fixed size, on a list that is then emptied, or ' +
    'on the way out of the loop. Work that fills a variable once, or that a counter keeps to the first or last rounds, ' +
    'counts for those rounds alone. ' +
    'A `shift`, an `unshift` or a `splice` moves all the other items, and so counts as a copy. A loop or a recursion ' +
    "that may go through a text again and again is tried in the scan's own interpreter, on longer and longer input. " +
    'One that could not be tried is low.',
  harm:
    'A body of 500 kB holds 85,000 small numbers, which make 3.6 billion pairs. The estimate takes six bytes an item and one ' +
    'a character, unless a check bounds their number. With a witness, it is the steps that were counted, scaled up.',
  advice: 'Look items up in a `Set` or a `Map`, or refuse a collection of more than a few thousand.',
  defence: 'dispersion',
  example: {
    slow: expressApp(
      '',
      `
app.post('/unique', express.json({ limit: '500kb' }), (req, res) => {
  const { ids } = req.body;
  res.json(ids.filter((id, index) => ids.indexOf(id) === index));
});`,
    ),
    mended: expressApp(
      '',
      `
app.post('/unique', express.json({ limit: '500kb' }), (req, res) => {
  const { ids } = req.body;
  res.json([...new Set(ids)]);
});`,
    ),
  },
  sinks: PAIRWISE,

  *detect({ program, wantsLow }) {
    const reasoned = [...pairwiseCalls(program), ...nestedIterations(program)];
    const seen = witnessed(program, 'growing', ({ site, growth }) => ({
      problem: `the work of ${nameAt(site)} is ${growth} in the size of the input`,
      advice:
        'Go on from where the last round left off, so that nothing is searched or copied twice, or limit the input.',
    }));
    yield* reasoned;
    for (const stall of seen) {
      // What reasoning has found is the same stall, and only gains a witness.
      const same = reasoned.filter(
        ({ ms, cause }) => ms >= MEDIUM_MS && cause?.lifeline === stall.cause?.lifeline && !cause?.lifeline.export,
      );
      const here = same.find(({ site }) => site === stall.site);
      if (here || same.length === 0) yield here ? { ...here, witness: stall.witness } : stall;
    }
    if (wantsLow) yield* suspects(program, reasoned);
  },
};

function suspects(program: Program, reasoned: Stall[]): Stall[] {
  const priced = new Set(reasoned.map(({ site }) => site));
  const all = suspected(program, 'growing', {
    growth: 'quadratic',
    problem: 'its work may grow faster than the input',
    advice: 'Make sure that nothing is searched or copied again in each round, or limit the input.',
  });
  return [...all].filter(({ site }) => !priced.has(site));
}

function* nestedIterations(program: Program): Generator<Stall> {
  const inputsOf = memoized((iteration: Iteration) => program.inputs(iteration, iteration.extent, iteration.measure));
  const roundsOf = memoized((outer: Iteration) => {
    // A recursion gives the rounds at each level of a tree, and what lies deeper than the outermost is part of an item.
    const outermostLast = inputsOf(outer).toSorted((a, b) => b.picks - a.picks || a.bytes - b.bytes);
    return new Map(outermostLast.map((input) => [input.lifeline, input]));
  });
  for (const inner of program.iterations().filter(isWork))
    for (const [outer, most] of program.iterationsAround(inner)) {
      if (most <= 1 || sharesCursor(inner.site, outer.site)) continue;
      const rounds = roundsOf(outer);
      const related = [{ site: outer.site, note: 'the outer iteration is here' }];
      for (const cause of rounds.size > 0 ? inputsOf(inner) : []) {
        // An inner collection that took more picks to get at is part of an outer item, and all those add up to one input.
        const around = rounds.get(cause.lifeline);
        if (!around || around.picks < cause.picks) continue;
        const ns = nsForAnItem(inner);
        const msAt = (bytes: number): number =>
          pairsMs(Math.min(most, itemsIn(around, bytes, outer)), itemsIn(cause, bytes, inner), ns);
        yield {
          site: inner.site,
          cause,
          handler: 'event-loop',
          ms: msAt(Infinity),
          msAt,
          doubt: around.doubt,
          // Guesses about both lengths multiply, and leave a mere suspect.
          ...(around.doubt + cause.doubt > 1 && { atMost: 'low' }),
          growth: 'quadratic',
          problem: `${nameAt(inner.site)} goes through a collection from input once for each item of one`,
          advice: MOVES.test(calledAt(inner))
            ? 'Go through the list by an index, or add to and take from its end, where nothing has to move.'
            : 'Look the items up in a `Set` or a `Map`, or refuse more than 2,000 of them before this line.',
          related,
        };
      }
    }
}

function* pairwiseCalls(program: Program): Generator<Stall> {
  for (const { sink, call, cause } of reached(program, PAIRWISE, ITEMS)) {
    const others = program.options(call, sink.against).flatMap(({ value }) => program.inputs(call, value, ITEMS));
    const other = others.find(({ lifeline }) => lifeline === cause.lifeline);
    if (!other) continue;
    const msAt = (bytes: number): number => pairsMs(itemsIn(other, bytes), itemsIn(cause, bytes), NS.round);
    const problem = `\`${apiName(call)}\` compares every pair of items`;
    const advice = 'Give each item a key and use a `Set`, or refuse more than 2,000 of them before this line.';
    yield {
      site: call.site,
      cause,
      handler: 'event-loop',
      ms: msAt(Infinity),
      msAt,
      growth: 'quadratic',
      problem,
      advice,
    };
  }
}

const itemsIn = ({ bytes, maxCount }: Input, most: number, iteration?: Iteration): number =>
  Math.min(maxCount, Math.min(bytes, most) / (iteration && goesThroughText(iteration) ? 1 : BYTES_PER_ITEM));

const calledAt = ({ site: { node } }: Iteration): string => (node?.op === 'call' ? node.name : '');

/** What goes through the keys or the values of something is found as a loop of its own, unless it only counts them. */
const isWork = (iteration: Iteration): boolean =>
  !iteration.awaits && (!LISTS_KEYS.test(calledAt(iteration)) || isOnlyMeasured(iteration.site));

function nsForAnItem(iteration: Iteration): number {
  const name = calledAt(iteration);
  if (MOVES.test(name)) return NS.move;
  if (BUILT_IN.test(name)) return goesThroughText(iteration) ? NS.search : NS.item;
  return name === 'assign' || LISTS_KEYS.test(name) || copiesFields(iteration.site)
    ? NS.key
    : Math.max(NS.round, sizeOfRound(iteration.site) * NS.hotStep);
}
