/** What is assumed of a call that neither the program's code nor a model explains. */
import type { FunctionIr } from '../ir.js';
import { HTTP_VERBS } from '../models/frameworks/express.js';
import { fieldAt, fieldsOf, libraryValue, patternsOf, textsOf } from './constants.js';
import { methodOfEntity } from './entities.js';
import { define, own } from './fields.js';
import { membershipTest } from './identity.js';
import { invoke } from './invoke.js';
import { callApi, libraryCall } from './library.js';
import type { Machine } from './machine.js';
import { foundInStore, noteSaved, originAfter } from './records.js';
import { flowingFrom, inputIn, memberOf } from './unknowns.js';
import {
  ABSENT,
  FOREIGN,
  HIDDEN,
  isFunction,
  isInput,
  isPrimitive,
  isScalar,
  membersOf,
  Obj,
  Unknown,
} from './values.js';
import type { Call, Inflow, LibraryCall, Origin, Value } from './values.js';

/** The slot in which an unknown value keeps the router that it is taken to be. */
const ROUTER = `${HIDDEN}router`;
const WRAPPED = `${HIDDEN}wrapped`;

export const takesRequests = ({ params: [first = '', second = ''] }: FunctionIr): boolean =>
  /^_?req(?:uest)?$/i.test(first) && /^_?(?:res|resp|response|reply)$/i.test(second);

const isHandler = (value: Value): boolean =>
  membersOf(value).some((one) => one instanceof Obj && one.code !== undefined && takesRequests(one.code.ir));

/** A function that a library would call back: no class, and of unknown values only a framework's `next`. */
export const isCallable = (value: Value): boolean =>
  membersOf(value).some((one) =>
    one instanceof Unknown
      ? (one.real instanceof Obj && isCallable(one.real)) || one.api?.rows.some((row) => row.continues)
      : isFunction(one) && one.code?.ir.kind !== 'class',
  );

/** What a file, a database or another server gives. */
export function storedData(m: Machine, call: LibraryCall): Unknown {
  const { takesStoredData, takesReplies } = m.settings;
  m.heap.activation.usesStore = true;
  const origin = originAfter(m, call);
  noteSaved(m, call, origin.table);
  const isInput = takesStoredData || call.rows.some((row) => row.gives ?? (row.isReply && takesReplies));
  if (m.heap.isInRequest && !origin.identity && !call.args.every(isPrimitive))
    (m.heap.activation.storeGuards ??= []).push(m.heap.guard);
  return flowingFrom(
    m,
    isInput && m.heap.isInRequest ? [{ kind: 'stored', call, origin }] : [],
    undefined,
    call.rows.some((row) => row.gives) ? FOREIGN : origin,
  );
}

export function callUnknown(m: Machine, callee: Unknown | undefined, given: Call): Value {
  const origin = callee?.origin ?? FOREIGN;
  if (origin.specifier && (m.heap.isInRequest || given.args.some(isRouter))) m.seen.reached.add(origin);
  const access = origin.identity === 'role' && given.args.length > 0 && membershipTest(callee, given.args[0]);
  if (access && !given.args.some(isCallable)) return access;
  const method = callee && m.heap.isInRequest && methodOfEntity(m, callee);
  if (method) return invoke(m, method, given);
  const router = adoptedRouter(m, origin, given);
  if (router) return invoke(m, memberOf(router, given.name), { ...given, receiver: router });
  const api = m.catalogue.at(origin.kind === 'addon' ? 'unknown#Addon:' : 'unknown#Call:');
  const call: LibraryCall = libraryCall(m, given, callee, api, []);
  if (origin.kind === 'addon' || (origin.specifier && origin.kind === 'foreign' && given.args.some(holdsRegex)))
    callApi(m, api, callee, given);

  if (origin.specifier && given.args.some((arg) => arg instanceof Unknown && arg.isCarrier))
    m.seen.handovers.push(call);
  // `__param(0, decorator)` calls it with a prototype, a method's name and a number.
  if (callee && given.args.length === 3 && typeof given.args[2] === 'number') noteDecoration(m, callee, given);
  const answer = answerOf(m, call, origin);
  // It may be a decorator, whose name and arguments will then matter.
  if (!m.heap.isInRequest && origin.kind === 'foreign' && origin.specifier && callee?.key) answer.call ??= call;
  if (callee?.real !== undefined && origin.kind === 'store')
    answer.real = m.maybe(() => m.call(callee.real, given.args, realOf(given.receiver)));
  const results = callBack(m, call, answer);
  if (origin.kind === 'foreign') for (const one of given.args) noteWrapped(m, answer, one);
  const [first] = given.args;
  const wrapped = given.args.find(isCallable) ?? (isFunction(first) ? first : undefined);
  // What `asyncHandler(handler)` and `container.get(Service)` give stands for what they were given.
  if (origin.kind === 'foreign' && wrapped !== undefined && !answer.isInput && !routerIn(answer)) answer.real = wrapped;
  return m.join(origin.kind === 'store' ? foundInStore(m, call, answer) : answer, ...results);
}

/** Tells the frameworks of a decorator that comes from a package with no model. */
export function noteDecoration(m: Machine, decorator: Unknown, call: Call): void {
  const { kind, specifier } = decorator.origin;
  if (kind === 'foreign' && specifier && !m.heap.isInRequest && call.args[0] instanceof Obj)
    callApi(m, m.catalogue.at('unknown#Decorator:'), decorator, call);
}

/** To mount what `vhost(name, app)` or `lazily(() => import('./admin.js'))` gives is to mount that router. */
function noteWrapped(m: Machine, answer: Unknown, given: Value): void {
  const router = m.heap.isInRequest ? undefined : [given, fieldAt(given, 'default')].find(isRouter);
  if (router) define(m, answer, WRAPPED, router);
}

/** The router that unknown code has wrapped in this value. */
export const routerIn = (value: Value): Value =>
  value instanceof Unknown ? value.slots?.get(WRAPPED)?.value : undefined;

/** What a dependency exports may be a regex or a handler, which only its code can tell. */
export function noteReached({ seen }: Machine, values: readonly Value[]): void {
  for (const one of values)
    if (one instanceof Unknown && one.origin.specifier && !one.api && !one.isInput) seen.reached.add(one.origin);
}

const realOf = (value: Value): Value => (value instanceof Unknown ? (value.real ?? value) : value);

export const isRouter = (value: Value): boolean =>
  ['get', 'use', 'route'].some((name) =>
    libraryValue(value)
      ?.api?.member(name)
      ?.rows.some((row) => row.registers),
  );

const holdsRegex = (value: Value): boolean =>
  patternsOf(value).length > 0 ||
  (value instanceof Obj &&
    value.proto === undefined &&
    [...fieldsOf(value).values()].some((field) => patternsOf(field.value).length > 0));

/** `anything.get('/path', (req, res) => …)` adds a route, though it is not known to what. */
function adoptedRouter(m: Machine, { kind }: Origin, { name, receiver, args }: Call): Unknown | undefined {
  if (
    kind !== 'foreign' ||
    !(receiver instanceof Unknown) ||
    isScalar(receiver) ||
    receiver.isInput ||
    m.heap.isInRequest
  )
    return undefined;
  const isRoute =
    HTTP_VERBS.includes(name) && textsOf(args[0]).some((path) => /^[/*]/.test(path)) && args.slice(1).some(isHandler);
  const known = own(m, receiver, ROUTER);
  if (
    !isRoute &&
    !(name === 'use' && args.some((arg) => isHandler(arg) || isRouter(arg))) &&
    !(known !== ABSENT && (name === 'use' || HTTP_VERBS.includes(name)))
  )
    return undefined;
  const router =
    libraryValue(known) ?? Object.assign(m.unknown(), { api: m.catalogue.at('express#Router:'), type: 'object' });
  define(m, receiver, ROUTER, router);
  return router;
}

/** Unknown code hands back its input, changed somehow. A store hands back what it holds, and Node's own nothing. */
function answerOf(m: Machine, call: LibraryCall, origin: Origin): Unknown {
  const { receiver, args, isUnused } = call;
  // What start-up gets of the library itself is a client, which is surely there.
  const isClient =
    !m.heap.isInRequest && call.callee instanceof Unknown && (call.callee.parent ?? call.callee).type === 'function';
  if (origin.kind === 'store') return Object.assign(storedData(m, call), { type: isClient ? 'object' : undefined });
  const passesOn = origin.kind === 'foreign' || origin.kind === 'addon';
  const inflows: Inflow[] = [];
  for (const operand of isUnused && !args.some(isCallable) ? [] : passesOn ? [receiver, ...args] : [receiver]) {
    const isObject = operand instanceof Obj;
    const from = inputIn(m, operand, isObject && operand !== receiver ? 'data' : 'itself');
    if (from && !from.isCarrier)
      inflows.push({ kind: 'effect', from, effect: isObject ? 'unknownOfObject' : 'unknown', call, operand });
  }
  const { addon } = origin;
  const from = addon
    ? { ...origin, addon: addon.name === LOADER ? { ...addon, name: '' } : { ...addon, name: '', owner: addon.name } }
    : origin;
  const answer = flowingFrom(
    m,
    inflows,
    call.newTarget === undefined ? undefined : 'object',
    origin.slot ? { kind: 'later' } : from,
  );
  if (answer.isInput) answer.call = call;
  return inflows.length > 0 && origin.kind !== 'addon'
    ? Object.assign(answer, { origin: origin.specifier && passesOn ? origin : FOREIGN })
    : answer;
}

/** The name of an add-on's loader, such as `bindings`: whatever is called of it gives the add-on. */
export const LOADER = `${HIDDEN}loader`;

/** Calls the callbacks among the arguments, and in an object of options. Gives what the call may hand on of theirs. */
function callBack(m: Machine, { args, isUnused }: LibraryCall, answer: Unknown): Value[] {
  const { heap } = m;
  const isOptions = (arg: Value): arg is Obj =>
    arg instanceof Obj && arg.kind === 'object' && arg.proto === undefined && arg.born > heap.activation.start;
  const inOptions = args
    .filter(isOptions)
    .flatMap((options) => [...fieldsOf(options).values()].map(({ value }) => value));
  const results: Value[] = [];
  for (const callback of [...args, ...inOptions].filter(isCallable)) {
    if (!heap.isInRequest) for (const one of membersOf(callback)) if (one instanceof Obj) m.seen.callbacks.add(one);
    if (!heap.isInRequest && isHandler(callback)) continue;
    const argumentsWith = (given: Value): Value[] =>
      callback instanceof Unknown ? [] : inOptions.includes(callback) ? [m.unknown()] : [given, given, given];
    const run = (given: Value = answer): Value => m.tryCallback(() => m.call(callback, argumentsWith(given)));
    if (isUnused && !heap.isInRequest) laterOnce(m, callback, answer, run);
    else if (isUnused) m.later('later', run);
    else if (!heap.isInRequest) noteWrapped(m, answer, run());
    // The functions in a store's options are its hooks and adapters. What they give is not what it answers.
    else if (answer.origin.kind === 'store' && inOptions.includes(callback)) run();
    else results.push(...membersOf(run()).filter((one) => one instanceof Obj || isInput(one)));
  }
  return results;
}

/**
 * A call on any of several values hands its callback to each. It waits only once, for any of their answers, or else
 * callbacks inside callbacks would multiply.
 */
function laterOnce(m: Machine, callback: Value, answer: Unknown, run: (answer: Value) => Value): void {
  const awaited = (m.frame.answers ??= new Map());
  if (awaited.get(callback)?.push(answer)) return;
  const answers = [answer];
  awaited.set(callback, answers);
  m.later('later', () => {
    awaited.delete(callback);
    return run(m.join(...answers));
  });
}
