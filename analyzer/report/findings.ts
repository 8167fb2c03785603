/** Turns the stalls that rules report into findings: one for each rule and place. */
import { isInput } from '../query/detector.js';
import type { Detected, Stall } from '../query/detector.js';
import { digest } from '../digest.js';
import { limitOf } from '../flow/inputs.js';
import { isGet } from '../lifelines/lifeline.js';
import type { Lifeline } from '../lifelines/lifeline.js';
import { memoized } from '../memoized.js';
import { expressionAt } from '../project/expressions.js';
import { functionAt, placeOf, stepAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import { mostOpen, type Access, type Cost, type Finding, type InputSource, type Level } from '../result.js';
import { confidenceOf, severityOf } from '../severity.js';
import type { Thresholds } from '../severity.js';
import { duration, size } from '../units.js';
import { distinct, groupByPlace, MAX_INPUTS, placeKey } from './package-report.js';
import type { Rating } from './package-report.js';
import { inContext } from './causes.js';

/** A day: an estimate past this is as good as no limit. */
const ENDLESS_MS = 86_400_000;
const HELD = { 'event-loop': 'the event loop', 'worker-pool': 'a pool thread' };
const CURVE_POINTS = 12;
const MOST_READERS = 4;

interface Rated extends Rating {
  stall: Stall;
}

/** The stalls behind one finding, the worst first. */
export type Group = [Rated, ...Rated[]];

/** Of equal stalls the first is described, which must not depend on the order in which they were found. */
export function inReportOrder(stalls: readonly Detected[], lifelines: readonly Lifeline[]): Detected[] {
  const places = new Map(lifelines.map((lifeline, place) => [lifeline, place]));
  const turnOf = ({ cause }: Stall): number => {
    if (!cause) return 2 * places.size;
    // A GET can carry a body too, but a finding that is named after a POST is easier to believe.
    const isOdd = isInput(cause) && cause.source.part === 'body' && isGet(cause.lifeline);
    return (places.get(cause.lifeline) ?? 0) + (isOdd ? places.size : 0);
  };
  return stalls
    .map((one) => ({ one, place: turnOf(one.stall) }))
    .sort((a, b) => a.one.rank - b.one.rank || a.place - b.place)
    .map(({ one }) => one);
}

export function groupStalls(
  found: readonly Omit<Detected, 'rank'>[],
  levels: Record<string, Level>,
  thresholds?: Thresholds,
): Group[] {
  const rated = found.map(({ detector, stall: bare }): Rated => {
    const stall = inContext(bare);
    const byCost = severityOf(stall, detector, thresholds);
    return {
      rule: detector.id,
      severity: byCost === 'low' ? byCost : (levels[detector.id] ?? byCost),
      confidence: confidenceOf(stall),
      isExport: stall.cause?.lifeline.kind === 'export',
      ms: stall.ms < ENDLESS_MS ? stall.ms : ENDLESS_MS,
      stall,
    };
  });
  const keyAt = memoized((site: Site) => placeKey(placeOf(site)));
  return groupByPlace(rated, ({ stall }) => keyAt(stall.site));
}

const shapeOf = ([{ rule, stall }]: Group): string => digest(rule, expressionAt(stall.site));

export const likenessOf = (group: Group): string => digest(shapeOf(group), nameOf(group[0].stall.site));

export const accessOf = ({ stall }: Rated): Access => stall.cause?.context?.access ?? 'public';

/** Paths are still absolute, and the fingerprint and the cause are left for the merge. */
export function findingOf(group: Group, idOf: (lifeline: Lifeline) => string): Finding {
  const [{ rule, stall, severity, confidence }] = group;
  const { site, cause, handler, advice, regex } = stall;
  const lifelines = [
    ...new Map(group.flatMap(({ stall: { cause } }) => (cause ? [[idOf(cause.lifeline), cause.lifeline.name]] : []))),
  ];
  const cost = costOf(stall);
  const witness = group.find((one) => one.stall.witness && one.stall.cause?.lifeline === cause?.lifeline)?.stall
    .witness;
  const related = group
    .flatMap((one) => one.stall.related ?? [])
    .map((one) => ('site' in one ? stepAt(one.site, one.note) : one));
  if (isInput(cause) && cause.limitAt && stall.msAt)
    related.push(
      stepAt(cause.limitAt, `allows ${cause.maxCount < cause.bytes ? `${cause.maxCount} items` : size(cause.bytes)}`),
    );
  const steps = cause?.trace() ?? [];
  if (cause && !isInput(cause))
    steps.unshift(stepAt(cause.lifeline.registration.site, `${cause.lifeline.name} starts here`));
  return {
    rule,
    severity,
    confidence,
    handler,
    access: mostOpen(group.map(accessOf)),
    cause: '',
    ...placeOf(site),
    message: `${stall.headline ?? headlineOf(stall, cost)}: ${stall.problem}`,
    advice,
    fingerprint: '',
    shape: shapeOf(group),
    lifelines: lifelines.map(([, name]) => name),
    lifelineIds: lifelines.map(([id]) => id),
    trace: steps.length > 0 ? [...steps, stepAt(site, `holds ${HELD[handler]}`)] : [],
    related: distinct(related),
    cost,
    inputs: distinct(group.slice(0, MAX_INPUTS).flatMap((one) => sourceOf(one.stall, idOf))),
    ...(regex && { regex }),
    ...(witness && { witness }),
  };
}

function sourceOf({ cause }: Pick<Stall, 'cause'>, idOf: (lifeline: Lifeline) => string): InputSource[] {
  if (!isInput(cause)) return [];
  const { lifeline, source, saved } = cause;
  const readers = lifeline.route && !saved ? (cause.readers?.() ?? []) : [];
  const readBy = readers.includes(lifeline) ? [] : readers.slice(0, MOST_READERS).map(idOf);
  const [savedAs] = sourceOf({ cause: saved && { ...saved, readers: undefined } }, idOf);
  const at = placeOf(lifeline.registration.site);
  return [
    { lifelineId: idOf(lifeline), at, ...source, ...(readBy.length > 0 && { readBy }), ...(savedAs && { savedAs }) },
  ];
}

function nameOf(site: Site): string {
  const { name, parent } = functionAt(site);
  return name || (parent < 0 ? '' : nameOf({ ...site, functionId: parent }));
}

const roughly = (value: number): number => Number(value.toPrecision(2));

function costOf({ cause, growth, ms, msAt, heldUntil }: Stall): Cost {
  const estimateMs = ms < ENDLESS_MS ? roughly(ms) : null;
  if (!isInput(cause) || !msAt) return { growth, estimateMs, ...(heldUntil && { heldUntil }) };
  const { bytes } = cause;
  return {
    inputBytes: Number.isFinite(bytes) ? bytes : null,
    limitedBy: limitOf(cause),
    growth,
    estimateMs,
    curve: curveOf(msAt, bytes),
  };
}

/** Points up to the largest input, or to where the stall stops meaning anything. */
function curveOf(msAt: (bytes: number) => number, largest: number): Cost['curve'] {
  let end = Math.min(largest, 2 ** 30);
  while (end > CURVE_POINTS && !(msAt(end) < ENDLESS_MS)) end = Math.floor(end * 0.8);
  return Array.from({ length: CURVE_POINTS }, (_, index) => Math.ceil((end * (index + 1)) / CURVE_POINTS))
    .map((bytes) => ({ bytes, ms: roughly(msAt(bytes)) }))
    .filter(({ ms }) => ms < ENDLESS_MS);
}

const EVENTS = { route: 'request to', message: 'message to', timer: 'run of', export: 'argument to' };

function headlineOf({ cause, handler }: Stall, { inputBytes, estimateMs, heldUntil }: Cost): string {
  const { kind = 'route', name = 'this server' } = cause?.lifeline ?? {};
  const isStored = isInput(cause) && cause.source.part === 'stored';
  const amount = typeof inputBytes === 'number' ? `${size(inputBytes)} ` : '';
  const event = `${EVENTS[kind]} ${name.replace(/^export /, '')}`;
  const savedBy = isInput(cause) ? cause.savedBy : undefined;
  const origin = savedBy
    ? `text that one ${amount}${EVENTS[savedBy.kind]} ${savedBy.name} has saved`
    : `${amount}of stored data`;
  const subject = isStored ? `With ${origin}, one ${event}` : `One ${amount}${event}`;
  const held = HELD[handler];
  if (heldUntil) return `${subject} holds ${held} until ${heldUntil}`;
  if (estimateMs === null) return `${subject} can hold ${held} without limit`;
  return `${subject} holds ${held} for ${estimateMs < 1 ? '' : 'about '}${duration(estimateMs)}`;
}
