/**
 * Bounds how often a costly function is run. It is run on a template of its calls, in which data is any data, and the
 * summary of that general run then stands in for each call that the template covers. A call that it does not cover
 * widens it. This can cost precision, but loses no input.
 */
import type { Activation, Edge } from './activation.js';
import type { Code } from './code.js';
import { isBusy, isCostly, isHeavy, isSpent } from './effort.js';
import { slotAt } from './fields.js';
import { Distance, Fitter } from './fitter.js';
import { DECLINED } from './machine.js';
import type { Machine } from './machine.js';
import { outlineOf } from './outline.js';
import { PASSED } from './request.js';
import { frameFor, run } from './run.js';
import { apply, operandsOf } from './summaries.js';
import type { Summary } from './summaries.js';
import { Template } from './template.js';
import { callUnknown } from './unknown-calls.js';
import type { Call, Obj, Value } from './values.js';

/** Calls of one outline that are so far apart get a template each, until their runs have taken this many steps. */
const STEPS_TO_KEEP_APART = { anything: 1000, objects: 200_000, objectsIfHeavy: 8000, code: 200_000 };
/** Past this many, the nearest summary has to do, and that is reported as undecided. */
const STEPS_FOR_AN_OUTLINE = 250_000;
/** This many of the latest templates are kept. */
const TEMPLATES = 6;

interface Variant {
  template: Template;
  summary?: Summary;
  /** The round of sharing in which that was made. It serves to the end of that round, whatever is stored meanwhile. */
  round?: number;
  /** The version of the template that it was made on. */
  version?: number;
}

/** The general runs of one function for calls of one outline. */
export interface Variants {
  latest: Variant[];
  steps: number;
}

type EdgeTo = (callee: Activation) => Edge;

/** Answers a call with a general summary, if the function is costly or `must` says so. */
export function callGenerally(
  m: Machine,
  closure: Obj,
  call: Call,
  edgeTo: EdgeTo,
  must: boolean,
): Value | typeof DECLINED {
  const code = closure.code as Code;
  // An onlooker that answers calls bounds the work itself, but for recursion.
  if (!must && (!isCostly(code) || m.settings.onlooker?.invokes)) return DECLINED;
  const operands = operandsOf(m, closure, call);
  const outline = outlineOf(m, operands, isHeavy(code));
  const known = code.variants?.get(outline);
  const variants = known ?? { latest: [], steps: 0 };
  (code.variants ??= new Map()).set(outline, variants);
  // A call of a new kind has to be run in any case, and may be the only one.
  if (!known && !must && !isHeavy(code)) return DECLINED;

  m.memory.publish();
  const [variant, found] = nearest(m, code, variants, operands);
  if (found || !isSpent(m, code)) variants.latest = [...new Set([variant, ...variants.latest])].slice(0, TEMPLATES);
  const { template } = variant;
  let fitter = found;
  let isCurrent = found !== undefined && !isOutdated(m, variant);
  while (!fitter || !isCurrent || fitter.distance > Distance.surplus) {
    if (variants.steps > STEPS_FOR_AN_OUTLINE || isSpent(m, code)) {
      m.leaveUndecided(code.site, 'this function is called in too many ways to follow them all');
      if (fitter) break;
      return callUnknown(m, undefined, call);
    }
    template.widen(m, operands);
    if (fitter && isCurrent && variant.version === template.version) {
      m.leaveUndecided(code.site, 'this function is given something that could not be followed into it');
      break;
    }
    fitter = new Fitter(m, runGenerally(m, code, variants, variant, call)).fit(operands, Infinity);
    isCurrent = true;
  }
  return applyFitted(m, fitter, edgeTo);
}

/** Answers a recursive call, if an earlier general run covers it. */
export function recallGenerally(m: Machine, closure: Obj, call: Call, edgeTo: EdgeTo): Value | typeof DECLINED {
  const code = closure.code as Code;
  const operands = operandsOf(m, closure, call);
  for (const variant of code.variants?.get(outlineOf(m, operands, isHeavy(code)))?.latest ?? []) {
    if (!variant.summary || isOutdated(m, variant)) continue;
    const fitter = new Fitter(m, variant.summary).fit(operands, Distance.surplus);
    if (fitter.distance > Distance.surplus) continue;
    m.memory.publish();
    return applyFitted(m, fitter, edgeTo);
  }
  return DECLINED;
}

const applyFitted = (m: Machine, fitter: Fitter, edgeTo: EdgeTo): Value =>
  apply(m, fitter.summary, fitter, edgeTo(fitter.summary.activation));

const isOutdated = (m: Machine, { summary, round }: Variant): boolean =>
  summary?.activation.isStale === true && round !== m.memory.round;

/** The variant to use or to widen. It is a new one if all are further off than the function can afford to keep apart. */
function nearest(m: Machine, code: Code, { latest, steps }: Variants, operands: Value[]): [Variant, Fitter?] {
  const { anything, objects, objectsIfHeavy, code: forCode } = STEPS_TO_KEEP_APART;
  const keepsAllApart = steps < anything && !isHeavy(code);
  let furthest: number = steps < forCode ? Distance.other : Distance.otherCode;
  if (steps < (isHeavy(code) ? objectsIfHeavy : objects)) furthest = keepsAllApart ? Distance.data : Distance.more;
  let best: [Variant, Fitter] | undefined;
  for (const variant of latest) {
    const fitter = variant.summary && new Fitter(m, variant.summary).fit(operands, furthest);
    if (!fitter || fitter.distance > furthest || (keepsAllApart && fitter.distance === Distance.surplus)) continue;
    best = [variant, fitter];
    if (fitter.distance <= Distance.surplus) break;
    furthest = fitter.distance - 1;
  }
  return best ?? [{ template: new Template() }];
}

function runGenerally(m: Machine, code: Code, variants: Variants, variant: Variant, call: Call): Summary {
  const { heap, request } = m;
  const { passing } = heap;
  const fork = heap.fork();
  const [closure, receiver, state, newTarget, tail, ...args] = variant.template.instantiate(m, isBusy(code));
  m.request = state as Obj | undefined;
  heap.passing = m.request && slotAt(m.request, PASSED);
  const frame = frameFor(m, closure as Obj, { ...call, receiver, newTarget, tail, args });
  const { version } = variant.template;
  let charged = 0;
  frame.keep = (summary): void => {
    variants.steps += m.ownSteps - charged;
    charged = m.ownSteps;
    // A run on a template that has since grown may end after the one on the grown template.
    if (summary.activation.start >= (variant.summary?.activation.start ?? 0))
      Object.assign(variant, { summary, version, round: m.memory.round });
  };
  try {
    run(m, frame);
    return variant.summary as Summary;
  } finally {
    heap.rewind(fork);
    [m.request, heap.passing] = [request, passing];
  }
}
