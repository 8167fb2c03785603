import type { Stall } from '../../analyzer/detector.js';
import type { Input } from '../../analyzer/flow/inputs.js';
import { iterationOfCall, iterationOfLoop, iterationsAround } from '../../analyzer/flow/iterations.js';
import type { Iteration } from '../../analyzer/flow/iterations.js';
import { ITEMS } from '../../analyzer/flow/traits.js';
import { stepAt } from '../../analyzer/places.js';
import type { Program } from '../../analyzer/program.js';
import { counterOf, summands } from '../counters.js';
import { apiName, expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { isForOneItem, isSameEachRound } from './invariance.js';

/** A five-digit number and its comma. */
export const BYTES_PER_ITEM = 6;
/** Nanoseconds for each item that the inner iteration looks at. */
export const NS = { builtIn: 1, scripted: 2.5 };
/** How many calls may lie between the two iterations. */
const MAX_CALL_DEPTH = 3;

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
    const known = new Map<Iteration['extent'], Input[]>();
    const inputsOf = ({ site, extent, measure }: Iteration): Input[] => {
      if (!known.has(extent)) known.set(extent, program.inputs(site, extent, measure));
      return known.get(extent) ?? [];
    };
    for (const { inner, ns, name } of iterationsIn(program))
      for (const outer of iterationsAround(inner.site, MAX_CALL_DEPTH)) {
        if (
          outer.awaits ||
          sharesCursor(inner, outer) ||
          isForOneItem(inner.site, outer) ||
          !isSameEachRound(inner.extent, outer)
        )
          continue;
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
    yield { site: call, cause, handler: 'event-loop', ms: msAt(Infinity), msAt, growth: 'quadratic', problem, advice };
  }
}

const itemsIn = ({ bytes, maxCount }: Input, most: number): number =>
  Math.min(maxCount, Math.min(bytes, most) / BYTES_PER_ITEM);

function* iterationsIn(program: Program): Generator<{ inner: Iteration; ns: number; name: string }> {
  for (const [site] of program.instructions('loop', 'on lifelines')) {
    const inner = iterationOfLoop(site);
    if (inner && !inner.awaits) yield { inner, ns: NS.scripted, name: 'this loop' };
  }
  for (const [{ frame, id }] of program.instructions('call', 'on lifelines')) {
    const { call } = frame.node(id);
    const inner = call && iterationOfCall(call);
    // What goes through those is found as a loop of its own.
    if (/^(?:keys|values|entries)$/.test(call?.name ?? '')) continue;
    const isSearch = /^(?:indexOf|lastIndexOf|includes|concat)$/.test(call?.name ?? '');
    // `text.indexOf(mark, from)` goes on where it left off.
    if (!inner || (isSearch && call.name !== 'concat' && inner.extent === call.receiver && call.args.length > 1))
      continue;
    yield { inner, ns: isSearch ? NS.builtIn : NS.scripted, name: `\`${call.name}\`` };
  }
  for (const [site, { source, object, isOneField }] of program.instructions('spread', 'on lifelines'))
    if (!isOneField && site.frame.node(object).made) {
      const inner = { site, extent: site.frame.node(source), measure: ITEMS, awaits: false };
      yield { inner, ns: NS.scripted, name: 'this copy' };
    }
}

/** `while (i < n) { while (i < n) i++ }` goes through its input once. */
function sharesCursor(inner: Iteration, outer: Iteration): boolean {
  const { frame } = inner.site;
  const isLoop = ({ site }: Iteration): boolean => site.frame === frame && frame.fn.code[site.id]?.op === 'loop';
  const [own, around] = [inner, outer].map((iteration) => (isLoop(iteration) ? counterOf(iteration.site) : undefined));
  return own !== undefined && around !== undefined && summands(frame.fn, around).has(own);
}
