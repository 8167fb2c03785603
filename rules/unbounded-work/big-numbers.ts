/** Numbers of any size: a dozen characters can spell one that has a billion digits. */
import type { Row } from '../../analyzer/models/row.js';
import { isExponent, MAGNITUDE, TEXT } from '../../analyzer/query/index.js';
import type { Input, Program, Stall } from '../../analyzer/query/index.js';
import { canSpell } from '../../analyzer/regex/alphabet.js';
import { reached } from '../rule.js';
import type { InputSink } from '../rule.js';

/** Nanoseconds for each digit that is written out, and for each bit of a power. */
export const BIG_NS = { digit: 60, bit: 40 };

/** These libraries multiply digit by digit. */
export const powerMs = (exponent: number): number => exponent ** 2 / 1e6;

/** V8 refuses a larger `BigInt`. */
const MOST_BITS = 2 ** 30;
const MAKERS = { 'big.js': '{,Big}', 'bignumber.js': '{,BigNumber}', 'decimal.js': '{,Decimal}' };
const ARITHMETIC =
  'times,mul,multipliedBy,div,dividedBy,plus,add,minus,sub,abs,neg,negated,round,toDecimalPlaces,decimalPlaces';

export const BIG_ROWS: Row[] = Object.entries(MAKERS)
  .flatMap(([name, maker]): Row[] => [
    { api: `${name}:${maker}`, returns: `${name}#Number:`, flows: ['0 ~> result'] },
    { api: `${name}#Number:{${ARITHMETIC}}`, returns: `${name}#Number:`, flows: ['this ~> result', '0 ~> result'] },
    { api: `${name}#Number:{toFixed,toFormat,pow,exponentiatedBy}`, flows: ['this ~> result'], effect: 'number' },
  ])
  .map((row) => ({ ...row, isBesideCode: true }));

const WRITERS: InputSink[] = [
  { api: '{big.js,bignumber.js,decimal.js}#Number:{toFixed,toFormat}', input: 'this', isBesideCode: true },
];
/** decimal.js rounds as it goes, and so is quick. */
const POWERS: InputSink[] = [{ api: '{big.js,bignumber.js}#Number:{pow,exponentiatedBy}', isBesideCode: true }];
const BIG_INTEGERS: InputSink[] = [{ api: 'global:BigInt' }];

export const BIG_SINKS = [...WRITERS, ...POWERS, ...BIG_INTEGERS];

/** As many as an exponent can ask for, if the text can hold one. */
const digitsIn = ({ bytes, alphabet, maxValue }: Input): number =>
  Math.min(
    canSpell(alphabet, '1e9') ? 10 ** (bytes - 2) : bytes,
    maxValue < 10 ** Math.min(bytes, 300) ? Math.log10(maxValue) : Infinity,
  );

export function* bigNumbers(program: Program): Generator<Stall> {
  const stall = { handler: 'event-loop', growth: 'set by the client' } as const;
  for (const { call, cause } of reached(program, WRITERS, TEXT))
    yield {
      ...stall,
      site: call.site,
      cause,
      ms: (BIG_NS.digit * digitsIn(cause)) / 1e6,
      problem: `\`${call.name}\` writes out every digit of a number such as 1e999999999`,
      advice: 'Take only a bounded number of digits, with no exponent, before the number is made.',
    };
  const advice = 'Clamp the exponent with `Math.min`, or refuse one that is too large.';
  const problem = 'the client sets the exponent of a power that is worked out in full';
  for (const { call, cause } of reached(program, POWERS, MAGNITUDE))
    yield { ...stall, site: call.site, cause, ms: powerMs(cause.maxValue), problem, advice };
  for (const { call, cause } of reached(program, BIG_INTEGERS, MAGNITUDE))
    if (isExponent(call.site))
      yield {
        ...stall,
        site: call.site,
        cause,
        ms: (BIG_NS.bit * Math.min(cause.maxValue, MOST_BITS)) / 1e6,
        problem,
        advice,
      };
}
