import type { Stall } from '../../analyzer/detector.js';
import type { Input } from '../../analyzer/flow/inputs.js';
import { upperBoundOf } from '../../analyzer/flow/iterations.js';
import { MAGNITUDE } from '../../analyzer/flow/traits.js';
import type { Site } from '../../analyzer/link/graph.js';
import type { Program } from '../../analyzer/program.js';
import { counterOf, hasSecondBound, watchesTheClock } from '../counters.js';
import { expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

/** Nanoseconds for each element, byte or round. */
export const NS = { element: 100, slot: 10, byte: 1, round: 1.5, callInRound: 15, recursion: 8 };

/** Two branches that step down by one and by two make calls in step with Fibonacci's numbers. */
export const recursionNs = (depth: number): number => NS.recursion * 1.62 ** depth;

const SINKS: (InputSink & { ns: number; arity?: number })[] = [
  { api: 'global:Array.from', input: '0.length', ns: NS.element },
  { api: 'global:Array', ns: NS.slot, arity: 1 },
  { api: 'global:Buffer.{alloc,allocUnsafe,allocUnsafeSlow}', ns: NS.byte },
  { api: '*:{repeat,padStart,padEnd}', ns: NS.byte },
  { api: 'lodash:times', ns: NS.element },
  { api: 'lodash:range', input: 'last', ns: NS.slot },
  { api: 'lodash:{repeat,pad,padStart,padEnd}', input: '1', ns: NS.byte },
];

export const unboundedWork: Rule = {
  id: 'unbounded-work',
  title: 'Work that a number from input sets',
  reports:
    'A loop bound, a depth of branching recursion, an allocation, a `repeat` or a padding that a number from input ' +
    'sets. A loop that awaits in each round lets other requests run, and is not reported.',
  harm:
    'A dozen characters spell a number that keeps a loop busy for an hour, so no limit on the size of the request ' +
    'helps. Where the number is clamped, the estimate is that many rounds.',
  advice: 'Clamp the number with `Math.min`, or refuse one that is too large.',
  defence: 'dispersion',
  example: {
    slow: expressApp(
      '',
      `
app.get('/dice', (req, res) => {
  const length = Number(req.query.rolls);
  res.json(Array.from({ length }, Math.random));
});`,
    ),
    mended: expressApp(
      '',
      `
app.get('/dice', (req, res) => {
  const length = Math.min(Number(req.query.rolls), 1000);
  res.json(Array.from({ length }, Math.random));
});`,
    ),
  },
  sinks: SINKS,

  *detect({ program }) {
    for (const { sink, call, cause } of reached(program, SINKS, MAGNITUDE))
      if (call.args.length === (sink.arity ?? call.args.length))
        yield stall(call, cause, sink.ns * cause.maxValue, `the client sets how much \`${call.name}\` makes`);
    yield* loops(program);
    yield* recursions(program);
  },
};

function* loops(program: Program): Generator<Stall> {
  for (const [site, loop] of program.instructions('loop', 'on lifelines')) {
    if (!loop.awaits && watchesTheClock(site))
      for (const cause of program.inputs(site, upperBoundOf(site), MAGNITUDE))
        yield stall(site, cause, 1e6 * cause.maxValue, 'the client sets how long this loop spins');
    const counter = loop.awaits ? undefined : counterOf(site);
    if (counter === undefined || hasSecondBound(site, counter)) continue;
    const calls = site.frame.fn.code.filter(
      (made) => made.op === 'call' && made.loop === site.id && made.guard > loop.guard,
    );
    const ns = NS.round + NS.callInRound * calls.length;
    for (const cause of program.inputs(site, upperBoundOf(site), MAGNITUDE))
      yield stall(site, cause, ns * cause.maxValue, 'the client sets how often this loop runs');
  }
}

/** `fib(n - 1) + fib(n - 2)` */
function* recursions(program: Program): Generator<Stall> {
  for (const [{ frame }, { index }] of program.instructions('param', 'on lifelines')) {
    if (frame.callers.length < 3) continue;
    const own = frame.callers.flatMap(({ call, args }) => {
      const made = call?.frame === frame ? args[index]?.instruction : undefined;
      const countsDown = made?.op === 'binary' && made.operator === '-' && frame.node(made.left).param === index;
      return call && countsDown && frame.node(made.right).instruction?.op === 'const' ? [call] : [];
    });
    const [first, second] = own;
    // A function that stores its results is memoised.
    const remembers = frame.fn.code.some((made) => made.op === 'store' || (made.op === 'call' && made.name === 'set'));
    if (!first || !second || first.guard > second.guard || remembers) continue;
    for (const cause of program.inputs(first, frame.param(index), MAGNITUDE))
      yield stall(first, cause, recursionNs(cause.maxValue), 'the client sets how deep this recursion branches');
  }
}

const stall = (site: Site, cause: Input, ns: number, problem: string): Stall => ({
  site,
  cause,
  handler: 'event-loop',
  ms: ns / 1e6,
  growth: 'set by the client',
  problem,
  advice: `${Number.isFinite(cause.maxValue) ? 'Lower the ceiling on the number' : 'Clamp the number with `Math.min`, or refuse one that is too large'}.`,
});
