import { ITEMS, iterationsAround, sharesCursor, stepAt } from '../../analyzer/query/index.js';
import type { Input, Iteration, Program, Stall } from '../../analyzer/query/index.js';
import { apiName, expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

/** A five-digit number and its comma. */
export const BYTES_PER_ITEM = 6;
/** Nanoseconds for each item that the inner iteration looks at. */
export const NS = { builtIn: 1, scripted: 2.5 };

const BUILT_IN = /^(?:indexOf|lastIndexOf|includes|concat)$/;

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
  title: 'Quadratic work on a collection',
  reports:
    'A loop, a search such as `indexOf` or `find`, or a copy that goes through a collection from input, once for each ' +
    "item of another or of the same one. Going through each item's own children is linear, and is not reported.",
  harm:
    'A body of 500 kB holds 85,000 small numbers, which make 3.6 billion pairs. The estimate takes six bytes an item, ' +
    'unless a check bounds their number.',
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

  *detect({ program }) {
    yield* pairwiseCalls(program);
    const known = new Map<Iteration, Input[]>();
    const inputsOf = (iteration: Iteration): Input[] => {
      if (!known.has(iteration)) known.set(iteration, program.inputs(iteration, iteration.extent, iteration.measure));
      return known.get(iteration) ?? [];
    };
    for (const { inner, ns, name } of iterationsIn(program))
      for (const outer of iterationsAround(inner)) {
        if (sharesCursor(inner.site, outer.site)) continue;
        const rounds = new Map(
          inputsOf(outer)
            .toSorted((a, b) => a.picks - b.picks || a.bytes - b.bytes)
            .map((input) => [input.lifeline, input]),
        );
        const related = [stepAt(outer.site, 'the outer iteration is here')];
        for (const cause of rounds.size > 0 ? inputsOf(inner) : []) {
          // An inner collection that took more picks to get at is part of an outer item, and all those add up to one input.
          const around = rounds.get(cause.lifeline);
          if (!around || around.picks < cause.picks) continue;
          const msAt = (bytes: number): number => pairsMs(itemsIn(around, bytes), itemsIn(cause, bytes), ns);
          yield {
            site: inner.site,
            cause,
            handler: 'event-loop',
            ms: msAt(Infinity),
            msAt,
            doubt: around.doubt,
            growth: 'quadratic',
            problem: `${name} goes through a collection from input once for each item of one`,
            advice: 'Look the items up in a `Set` or a `Map`, or refuse more than 2,000 of them before this line.',
            related,
          };
        }
      }
  },
};

function* pairwiseCalls(program: Program): Generator<Stall> {
  for (const { sink, call, cause } of reached(program, PAIRWISE, ITEMS)) {
    const others = program.options(call, sink.against).flatMap(({ value }) => program.inputs(call, value, ITEMS));
    const other = others.find(({ lifeline }) => lifeline === cause.lifeline);
    if (!other) continue;
    const msAt = (bytes: number): number => pairsMs(itemsIn(other, bytes), itemsIn(cause, bytes), NS.scripted);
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

const itemsIn = ({ bytes, maxCount }: Input, most: number): number =>
  Math.min(maxCount, Math.min(bytes, most) / BYTES_PER_ITEM);

function* iterationsIn(program: Program): Generator<{ inner: Iteration; ns: number; name: string }> {
  for (const inner of program.iterations().filter(({ awaits }) => !awaits)) {
    const { node } = inner.site;
    if (node?.op !== 'call') yield { inner, ns: NS.scripted, name: node?.op === 'spread' ? 'this copy' : 'this loop' };
    // What goes through those is found as a loop of its own.
    else if (!/^(?:keys|values|entries)$/.test(node.name))
      yield { inner, ns: BUILT_IN.test(node.name) ? NS.builtIn : NS.scripted, name: `\`${node.name}\`` };
  }
}
