/**
 * Once it has a database, start-up migrates it, fills caches and runs its jobs for the first time. That is most of what
 * a server does, and it builds nothing that a request needs. So a long start-up leaves such work out. A function that
 * would have added a handler after all is then one that has not run, and is adopted.
 */
import { nodesIn } from '../ir.js';
import type { FunctionIr } from '../ir.js';
import { memoized } from '../memoized.js';
import { Module } from './code.js';
import type { Code } from './code.js';
import { fieldsOf } from './constants.js';
import { holdsBehaviour } from './folding.js';
import type { Frame } from './frame.js';
import type { Machine } from './machine.js';
import { outlineOf } from './outline.js';
import { operandsOf } from './summaries.js';
import type { Summary } from './summaries.js';
import { isRouter, takesRequests } from './unknown-calls.js';
import { membersOf, Obj, Unknown } from './values.js';
import type { Call, Value } from './values.js';

/** Start-up does all that it is asked for this many steps after it has last added a handler. */
const PATIENCE = 20_000;
/** What a function computes may be a route's name, so it is run each time unless it takes this many steps on average. */
const LONG_RUN = 2000;
const STEPS_BEFORE_SKIPPING = 1500;

/** It waits for something, and makes none of the program's own objects. */
const isErrand = memoized(({ isAsync, body }: FunctionIr): boolean => {
  const calls = nodesIn(body, 'call');
  const thrown = new Set(nodesIn(body, 'throw').map(({ value }) => value));
  const builds = calls.some((call) => call.form === 'new' && call.callee.op !== 'global' && !thrown.has(call));
  return !builds && (isAsync || calls.some(({ name }) => name === 'then'));
}, new WeakMap());

const isServerLibrary = (value: Value | Module): boolean =>
  value instanceof Unknown && value.api?.leadsToHandlers === true;

const knowsOfHandlers = ({ resolved, source }: Module): boolean =>
  [...resolved.values()].some(isServerLibrary) || source.ir.functions.some(takesRequests);

const isNearTheServer = memoized(
  (module: Module): boolean =>
    [module, ...module.resolved.values()].some((one) => one instanceof Module && knowsOfHandlers(one)),
  new WeakMap(),
);

const holdsRouter = (value: Value): boolean =>
  membersOf(value).some(
    (one) =>
      isRouter(one) || (one instanceof Obj && [...fieldsOf(one).values()].some((field) => isRouter(field.value))),
  );

export function isBackgroundWork(m: Machine, { ir, module }: Code, { receiver, args }: Call): boolean {
  if (m.steps - m.lastEssential < PATIENCE || module.isStandIn || !isErrand(ir) || isNearTheServer(module))
    return false;
  return isInStoreWork(m) && ![receiver, ...args].some(holdsRouter);
}

/** A start that takes this many steps is followed once. */
const LONG_START = 500_000;

/** Scripts and test helpers each start the whole server, only to get at its services. Leaving one out is reported. */
export function isAnotherStart(m: Machine, { buildsServer, spent, runs, module }: Code, { site }: Call): boolean {
  if (!buildsServer || module.isStandIn || spent <= runs * LONG_START) return false;
  m.leaveUndecided(site, 'this starts a large server once more, and was not followed, so some routes may be missing');
  return true;
}

/** Whether one of the running calls has talked to a store. */
export function isInStoreWork(m: Machine): boolean {
  let frame: Frame | undefined = m.frame;
  while (frame && !frame.activation.usesStore) frame = frame.caller;
  return frame !== undefined;
}

/** Takes note of a long run, or one that uses a store, if it has left nothing behind but plain data. */
export function noteIfIdle(m: Machine, code: Code, { activation, operands, writes, result, throws }: Summary): void {
  if (throws || code.spent < (activation.usesStore ? STEPS_BEFORE_SKIPPING : code.runs * LONG_RUN)) return;
  const left = [result, ...writes.map(([, value]) => value)].flatMap(membersOf);
  if (!left.some((one) => holdsBehaviour(one, 3))) (code.idle ??= new Set()).add(outlineOf(m, operands));
}

export const isIdle = (m: Machine, closure: Obj, call: Call): boolean =>
  closure.code?.idle?.has(outlineOf(m, operandsOf(m, closure, call))) === true;
