/** Turns the stalls that rules report into findings: one for each rule and place. */
import { createHash } from 'node:crypto';
import { isInput } from './detector.js';
import type { Detector, Stall } from './detector.js';
import type { Lifeline } from './lifelines/lifeline.js';
import type { Frame } from './link/graph.js';
import { expressionOf, placeOf, stepAt } from './places.js';
import { byText } from './project/disk.js';
import type { Cost, Finding, InputSource, Level, Place } from './result.js';
import { confidenceOf, rankOf, severityOf } from './severity.js';
import type { Thresholds } from './severity.js';
import { duration, size } from './units.js';

/** A day: an estimate past this is as good as no limit. */
const ENDLESS_MS = 86_400_000;
const HELD = { 'event-loop': 'the event loop', 'worker-pool': 'a pool thread' };
const CURVE_POINTS = 12;
const MAX_INPUTS = 50;

export interface Rated {
  detector: Detector;
  stall: Stall;
  severity: Level;
  confidence: Level;
}

/** The stalls behind one finding, the worst first. */
export type Group = [Rated, ...Rated[]];

export const digest = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

export const byPlace = (a: Place, b: Place): number => byText(a.file, b.file) || a.line - b.line || a.column - b.column;

const isExport = ({ stall }: Rated): number => Number(stall.cause?.lifeline.kind === 'export');

const worstFirst = (a: Rated, b: Rated): number =>
  rankOf(b.severity) - rankOf(a.severity) ||
  isExport(a) - isExport(b) ||
  rankOf(b.confidence) - rankOf(a.confidence) ||
  Math.sign(Math.min(b.stall.ms, ENDLESS_MS) - Math.min(a.stall.ms, ENDLESS_MS));

/** A call gets one rule: the most severe, and among equals the first in the list of rules, which is the most specific. */
export function groupStalls(
  found: { detector: Detector; stall: Stall }[],
  levels: Record<string, Level>,
  thresholds?: Thresholds,
): Group[] {
  const byCall = new Map<string, Rated[]>();
  for (const { detector, stall } of found) {
    const { file, line, column } = placeOf(stall.site);
    const key = `${file}:${line}:${column}`;
    const byCost = severityOf(stall, detector, thresholds);
    const severity = byCost === 'low' ? byCost : (levels[detector.id] ?? byCost);
    const rated = byCall.get(key) ?? [];
    rated.push({ detector, stall, severity, confidence: confidenceOf(stall) });
    byCall.set(key, rated);
  }
  return [...byCall.values()].map((rated) => {
    const { detector, severity } = rated.reduce((best, next) =>
      rankOf(next.severity) > rankOf(best.severity) ? next : best,
    );
    // A route on which a guard makes it harmless is not to blame.
    const isToBlame = (one: Rated): boolean => severity === 'low' || one.severity !== 'low';
    return rated.filter((one) => one.detector === detector && isToBlame(one)).sort(worstFirst) as Group;
  });
}

/** Paths are still absolute, and the fingerprint does not yet tell files and twins apart. */
export function findingOf(group: Group, idOf: (lifeline: Lifeline) => string): Finding {
  const [{ detector, stall, severity, confidence }] = group;
  const { site, cause, handler, advice, regex } = stall;
  const lifelines = [
    ...new Map(group.flatMap(({ stall: { cause } }) => (cause ? [[idOf(cause.lifeline), cause.lifeline.name]] : []))),
  ];
  const shape = digest(detector.id, expressionOf(site.frame.fn, site.id));
  const cost = costOf(stall);
  const related = [...new Set(group.flatMap((one) => one.stall.related ?? []))];
  if (isInput(cause) && cause.limitAt && stall.msAt)
    related.push(
      stepAt(cause.limitAt, `allows ${cause.maxCount < cause.bytes ? `${cause.maxCount} items` : size(cause.bytes)}`),
    );
  const steps = cause?.trace() ?? [];
  if (cause && !isInput(cause))
    steps.unshift(stepAt(cause.lifeline.registration.site, `${cause.lifeline.name} starts here`));
  return {
    rule: detector.id,
    severity,
    confidence,
    handler,
    ...placeOf(site),
    message: `${stall.headline ?? headlineOf(stall, cost)}: ${stall.problem}`,
    advice,
    fingerprint: digest(shape, nameOf(site.frame)),
    shape,
    lifelines: lifelines.map(([, name]) => name),
    lifelineIds: lifelines.map(([id]) => id),
    trace: steps.length > 0 ? [...steps, stepAt(site, `holds ${HELD[handler]}`)] : [],
    related: distinct(related),
    cost,
    inputs: distinct(group.slice(0, MAX_INPUTS).flatMap((one) => sourceOf(one.stall, idOf))),
    ...(regex && { regex }),
  };
}

function sourceOf({ cause }: Stall, idOf: (lifeline: Lifeline) => string): InputSource[] {
  if (!isInput(cause)) return [];
  return [{ lifelineId: idOf(cause.lifeline), at: placeOf(cause.lifeline.registration.site), ...cause.source }];
}

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

const nameOf = (frame: Frame | undefined): string => (frame ? frame.fn.name || nameOf(frame.parent) : '');

const roughly = (value: number): number => Number(value.toPrecision(2));

function costOf({ cause, growth, ms, msAt, heldUntil }: Stall): Cost {
  const estimateMs = ms < ENDLESS_MS ? roughly(ms) : null;
  if (!isInput(cause) || !msAt) return { growth, estimateMs, ...(heldUntil && { heldUntil }) };
  const { bytes, limitedBy } = cause;
  return {
    inputBytes: Number.isFinite(bytes) ? bytes : null,
    limitedBy,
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
  const subject = isStored ? `With ${amount}of stored data, one ${event}` : `One ${amount}${event}`;
  const held = HELD[handler];
  if (heldUntil) return `${subject} holds ${held} until ${heldUntil}`;
  if (estimateMs === null) return `${subject} can hold ${held} without limit`;
  return `${subject} holds ${held} for ${estimateMs < 1 ? '' : 'about '}${duration(estimateMs)}`;
}
