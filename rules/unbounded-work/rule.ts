import {
  branchingArgument,
  callsInEachRound,
  counterOf,
  hasSecondBound,
  loopAt,
  MAGNITUDE,
  membersOf,
  Unknown,
  watchesTheClock,
} from '../../analyzer/query/index.js';
import type { Input, Program, Site, Stall, Value } from '../../analyzer/query/index.js';
import { expressApp, nameAt, reached, witnessed } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { BIG_ROWS, BIG_SINKS, bigNumbers } from './big-numbers.js';

/** Nanoseconds for each element, byte or round. */
export const NS = { element: 100, slot: 10, byte: 1, round: 1.5, callInRound: 15, recursion: 8 };

/** Two branches that step down by one and by two make calls in step with Fibonacci's numbers. */
export const recursionNs = (depth: number): number => NS.recursion * 1.62 ** depth;

const SINKS: (InputSink & { ns: number; arity?: number; takesLists?: true })[] = [
  { api: 'global:Array.from', input: '0.length', ns: NS.element },
  { api: 'global:Array', ns: NS.slot, arity: 1 },
  { api: 'global:Buffer.{alloc,allocUnsafe,allocUnsafeSlow}', ns: NS.byte },
  { api: 'global:{{Uint,Int}{8,16,32},Uint8Clamped,Float{32,64}}Array', ns: NS.byte, arity: 1, takesLists: true },
  { api: '*:{repeat,padStart,padEnd}', ns: NS.byte },
  { api: 'lodash:times', ns: NS.element },
  { api: 'lodash:range', input: 'last', ns: NS.slot },
  { api: 'lodash:{repeat,pad,padStart,padEnd}', input: '1', ns: NS.byte },
];

export const unboundedWork: Rule = {
  id: 'unbounded-work',
  title: 'Work that a number from input sets',
  reports:
    'A loop bound, a depth of branching recursion, an allocation, a `repeat`, a padding or an exponent that a number from ' +
    'input sets. The number may be a range of dates, a count in a file, or the `length` that a JSON object claims. A loop ' +
    'that awaits is reported too, unless it waits for a timer or for I/O: to await a promise that is already settled ' +
    'lets no other request run.',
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
  sinks: [...SINKS, ...BIG_SINKS],
  rows: BIG_ROWS,

  *detect({ program }) {
    for (const { sink, call, cause } of reached(program, SINKS, MAGNITUDE))
      if (call.args.length === (sink.arity ?? call.args.length) && (!sink.takesLists || isNumber(call.args[0])))
        yield stall(call.site, cause, sink.ns * cause.maxValue, `the client sets how much \`${call.name}\` makes`);
    yield* bigNumbers(program);
    yield* loops(program);
    yield* recursions(program);
    yield* witnessed(program, 'counted', ({ site }) => ({
      problem: `the client sets how much work ${nameAt(site)} does`,
      advice:
        'Check a count, a length or a range from input against a ceiling, or against the data, before it is used.',
    }));
  },
};

const isNumber = (value: Value): boolean =>
  membersOf(value).some((one) => one instanceof Unknown && one.type === 'number');

function* loops(program: Program): Generator<Stall> {
  for (const iteration of program.iterations()) {
    const { site, extent, awaits } = iteration;
    const loop = awaits ? undefined : loopAt(site);
    if (!loop) continue;
    if (watchesTheClock(loop))
      for (const cause of program.inputs(iteration, extent, MAGNITUDE))
        yield stall(site, cause, 1e6 * cause.maxValue, 'the client sets how long this loop spins');
    const counter = counterOf(loop);
    if (!counter || hasSecondBound(loop, counter)) continue;
    const ns = NS.round + NS.callInRound * callsInEachRound(loop);
    for (const cause of program.inputs(iteration, extent, MAGNITUDE))
      yield stall(site, cause, ns * cause.maxValue, 'the client sets how often this loop runs');
  }
}

function* recursions(program: Program): Generator<Stall> {
  for (const call of program.recursions()) {
    const index = branchingArgument(call.site);
    for (const cause of index === undefined ? [] : program.inputs(call, call.args[index], MAGNITUDE))
      yield stall(call.site, cause, recursionNs(cause.maxValue), 'the client sets how deep this recursion branches');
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
