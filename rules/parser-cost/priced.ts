/** Prices the calls of the costly libraries. */
import intersects from 'semver/ranges/intersects.js';
import validRange from 'semver/ranges/valid.js';
import { ITEMS, TEXT, witnessAt } from '../../analyzer/query/index.js';
import type { Call, Input, Program, Stall } from '../../analyzer/query/index.js';
import { apiName, NEGLIGIBLE_MS, reached } from '../rule.js';
import { LIBRARIES } from './libraries.js';
import type { CostlyLibrary } from './libraries.js';

const GROWTH = ['set by the client', 'linear', 'quadratic', 'cubic'];
/** An input that asks for any amount is repeated this often in its witness. */
const COPIES_THAT_CHOOSE = 30;
/** A witness is shown at the size that takes this long, if the source admits it. */
const SHOWN_MS = 2000;

export const msOn = ({ bytes, ms, power }: CostlyLibrary['cost'], size: number): number =>
  power === undefined ? (size >= bytes ? ms : 0) : ms * (size / bytes) ** power;

export const copiesIn = (pieces: string[], bytes: number): number =>
  Math.floor(bytes / (pieces[1]?.length ?? Infinity));

export function* pricedCalls(program: Program): Generator<Stall> {
  for (const { sink, call, cause } of reached(program, LIBRARIES, TEXT | ITEMS)) {
    const other = sink.other && inputBeside(program, call, sink.other.input, cause);
    if ((sink.other && !other) || !appliesTo(program, sink, call) || isBounded(program, sink, call, cause)) continue;
    const { cost, slow } = sink;
    // Two texts share what the source admits, unless each has a smaller limit of its own.
    const sizeAt = (bytes: number): number =>
      Math.min(bytes, other ? Math.min(cause.bytes + other.bytes, cause.source.maxBytes ?? Infinity) : cause.bytes);
    const msAt = (bytes: number): number => msOn(cost, sizeAt(bytes));
    if (msAt(Infinity) < NEGLIGIBLE_MS) continue;
    const shown = sizeAt(cost.bytes * (SHOWN_MS / cost.ms) ** (1 / (cost.power ?? 1))) / (other ? 2 : 1);
    const copies = slow && cost.power ? Number(copiesIn(slow, shown).toPrecision(2)) : COPIES_THAT_CHOOSE;
    const slowInputs = slow && [
      { cause, pieces: slow },
      ...(other && sink.other ? [{ cause: other, pieces: sink.other.slow }] : []),
    ];
    yield {
      site: call.site,
      cause,
      handler: 'event-loop',
      ms: msAt(Infinity),
      ...(cost.power && { msAt }),
      growth: GROWTH[cost.power ?? 0] ?? '',
      problem: `\`${apiName(call)}\` ${sink.does}`,
      advice: sink.advice,
      witness: slowInputs && witnessAt(slowInputs, copies),
    };
  }
}

const inputBeside = (program: Program, call: Call, endpoint: string, { lifeline }: Input): Input | undefined =>
  program
    .options(call, endpoint)
    .flatMap(({ value }) => program.inputs(call, value, TEXT | ITEMS))
    .find((input) => input.lifeline === lifeline);

function appliesTo(program: Program, { versions }: CostlyLibrary, { api, site }: Call): boolean {
  const used = versions && validRange(program.versionOf(api.library, site));
  return !versions || !used || intersects(used, versions, { includePrerelease: true });
}

function isBounded(program: Program, { safeWith, safeAfter }: CostlyLibrary, call: Call, { lifeline }: Input): boolean {
  if (safeWith && program.options(call, safeWith).length > 0) return true;
  const bounding = safeAfter
    ? program.calls(safeAfter.api).filter((one) => program.options(one, safeAfter.option).length > 0)
    : [];
  return bounding.some((one) => program.visits(one).some((visit) => visit.lifeline === lifeline));
}
