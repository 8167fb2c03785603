/** Calls of what the program does not define: by a hook, a stand-in or rows, or else as unknown code. */
import type { Site } from '../project/site.js';
import { CALL } from '../models/catalogue.js';
import type { Api } from '../models/catalogue.js';
import { explainsCall } from '../models/endpoint.js';
import type { Row } from '../models/row.js';
import { callToJson } from './builtins/json.js';
import { callsBehind, patternsOf, textsOf } from './constants.js';
import { raise } from './control.js';
import { basesAt } from './endpoints.js';
import { get } from './fields.js';
import { applyFlows } from './flows.js';
import { invoke } from './invoke.js';
import { DECLINED } from './machine.js';
import type { Hook, Machine } from './machine.js';
import { register } from './registrations.js';
import { noteAnswer, noteParser, notePassing, pathTest } from './request.js';
import { callUnknown, noteReached } from './unknown-calls.js';
import { inputIn } from './unknowns.js';
import type { Reach } from './unknowns.js';
import { HOLE, INERT, isFunction, isInput, membersOf, Obj, truthOf, Unknown } from './values.js';
import type { Call, LibraryCall, Value } from './values.js';
import { membershipTest, isCredential, ifGranted } from './identity.js';
import { foundInStore, isStoreMethod, originAfter, withStoredText } from './records.js';

/** All that a module or a class has of the language's own. Its other methods only share their names. */
const OF_A_FUNCTION = new Set([
  'call',
  'apply',
  'bind',
  'then',
  'catch',
  'finally',
  'on',
  'once',
  'emit',
  'hasOwnProperty',
]);

export function callLibrary(m: Machine, callee: Unknown, call: Call): Value {
  const { onlooker } = m.settings;
  return onlooker?.calls ? onlooker.calls(m, callee, call, () => dispatch(m, callee, call)) : dispatch(m, callee, call);
}

function dispatch(m: Machine, callee: Unknown, call: Call): Value {
  const { api, parent, key, real } = callee;
  if (
    m.request &&
    callee.call &&
    !callee.isInput &&
    [...callsBehind(callee)].some(({ rows }) => rows.some(({ limit }) => limit))
  )
    noteParser(m, callee);
  const isCode = real !== undefined && callee.origin.kind !== 'store' && !api?.rows.some(isAboutCalls);
  if (
    isCode &&
    membersOf(real).some((one) => isFunction(one) && (call.newTarget !== undefined || one.code?.ir.kind !== 'class'))
  )
    return api?.isOnlyPriced ? besideCode(m, api, callee, call) : invokeReal(m, real, call);
  if (api?.isOnlyPriced && m.heap.isInRequest) m.seen.reached.add(callee.origin);
  const modelled = api ? callApi(m, api, callee, call) : DECLINED;
  if (modelled !== DECLINED) return modelled;
  const isMethod =
    parent &&
    call.receiver !== undefined &&
    !isStoreMethod(callee, call) &&
    (parent.type !== 'function' || OF_A_FUNCTION.has(key));
  const builtIn = isMethod ? callBuiltIn(m, key, callee, call) : DECLINED;
  return builtIn === DECLINED ? callUnknown(m, callee, call) : builtIn;
}

/** Rows know better than a dependency's code. */
const isAboutCalls = (row: Row): boolean =>
  !row.isBesideCode && ((explainsCall(row) && !row.standIn) || row.watched !== undefined);

/** The rules get to price the call, and the code says what it does. An instance keeps its type, for its own methods. */
function besideCode(m: Machine, api: Api, callee: Unknown, call: Call): Value {
  const priced = callApi(m, api, callee, call);
  const real = invokeReal(m, callee.real, call);
  return priced instanceof Unknown && priced.call?.api === api && api.member(CALL)
    ? Object.assign(priced, { real })
    : real;
}

export const invokeReal = (m: Machine, real: Value, call: Call): Value =>
  call.newTarget !== undefined && call.receiver === undefined ? m.construct(real, call.args) : invoke(m, real, call);

/** A method that any string, array or promise has. */
export function callBuiltIn(m: Machine, name: string, callee: Value, call: Call): Value | typeof DECLINED {
  const api = m.catalogue.method(name);
  return api ? callApi(m, api, callee, call) : DECLINED;
}

/** A function that is known by its name alone, wherever it comes from. */
export function callHelper(m: Machine, api: Api, call: Call): Value {
  const result = callApi(m, api, undefined, call);
  return result === DECLINED ? callUnknown(m, undefined, call) : result;
}

function rowsFor({ rows }: Api, [first]: readonly Value[]): readonly Row[] {
  if (rows.every(({ event }) => event === undefined)) return rows;
  const known = textsOf(first).filter((text) => !text.includes(HOLE));
  const names = known.length > 0 ? known : [''];
  return rows.filter(
    ({ event }) =>
      event === undefined || names.some((name) => (event instanceof RegExp ? event.test(name) : event === name)),
  );
}

function hookOf(m: Machine, { lineage }: Api): Hook | undefined {
  for (const api of lineage) {
    const hook = m.hooks.get(api);
    if (hook) return hook;
  }
  return undefined;
}

/** Each field is named, since a spread of calls that are made in so many ways is slow. */
export function libraryCall(m: Machine, given: Call, callee: Value, api: Api, rows: readonly Row[]): LibraryCall {
  const { site, name, receiver, args, tail, newTarget, isUnused } = given;
  return {
    site,
    name,
    receiver,
    args,
    tail,
    newTarget,
    isUnused,
    activation: m.heap.activation,
    guard: m.heap.guard,
    loops: m.frame.loops,
    callee,
    api,
    rows,
    result: undefined,
    contents: undefined,
  };
}

export function callApi(m: Machine, api: Api, callee: Value, given: Call): Value | typeof DECLINED {
  const { heap } = m;
  const rows = rowsFor(api, given.args);
  const call = libraryCall(m, withStoredText(m, rows, given), callee, api, rows);
  const { site, args, newTarget } = call;
  call.receiver ??=
    callee instanceof Unknown && api.module !== '*' && newTarget === undefined ? callee.parent : undefined;
  const watched = rows.find((row) => row.watched === 'always') ?? rows.find((row) => row.watched);
  if (args.length > 0 && rows.some((row) => row.serialises)) call.args = args.with(0, callToJson(m, args[0]));
  if (watched || rows.some(({ signed, check }) => signed ?? check === 'includes'))
    noteContents(m, call, watched ? 'all' : 'data');
  const hook = hookOf(m, api);
  let result = hook ? hook(m, call) : DECLINED;
  m.site = site;
  if (result === DECLINED && (rows.some(explainsCall) || api.member(CALL))) result = applyRows(m, call);
  if (result !== DECLINED) call.result = result;
  if (watched) record(m, call, watched);
  if (watched && heap.isInRequest) noteReached(m, args);
  if (watched && api.module === '*') m.settings.onlooker?.watches?.(m, call);
  return result;
}

const operandsOf = ({ receiver, args }: Call): Value[] => [receiver, ...args];

function noteContents(m: Machine, call: LibraryCall, reach: Reach): void {
  for (const operand of m.heap.isInRequest ? operandsOf(call) : [])
    if (typeof operand === 'object' && operand && !(operand instanceof Unknown && operand.writtenAt === Infinity))
      (call.contents ??= new Map()).set(operand, inputIn(m, operand, reach));
}

/** The input that was in one of a call's operands when it was made. */
export const inputAt = ({ contents }: LibraryCall, operand: Value): Unknown | undefined =>
  contents?.has(operand)
    ? contents.get(operand)
    : membersOf(operand).find((one): one is Unknown => one instanceof Unknown && one.isInput);

export const isGivenInput = (call: LibraryCall): boolean => operandsOf(call).some((operand) => inputAt(call, operand));

function record(m: Machine, call: LibraryCall, { watched }: Row): void {
  const { seen } = m;
  if (call.api.module === '*')
    for (const operand of [call.receiver, call.args[0]])
      for (const { source, site } of patternsOf(operand))
        seen.patternsRun.set(source, (seen.patternsRun.get(source) ?? new Set<Site>()).add(site));
  if (watched !== 'always' && !isGivenInput(call) && !isInput(call.result)) return;
  if (!seen.calls.get(call.api)?.push(call)) seen.calls.set(call.api, [call]);
  m.beat({ kind: 'step', site: call.site });
}

function applyRows(m: Machine, call: LibraryCall): Value {
  const { rows, api, args } = call;
  const standIn = api.parent && rows.find((row) => row.standIn)?.standIn;
  if (standIn) return invokeReal(m, get(m, m.loader.standIn(standIn), api.name), call);
  const type = api.member(CALL);
  if (type) call.result = typedResult(m, call, type);
  if (rows.some((row) => row.timing === 'pool') && !api.name.endsWith('Sync'))
    m.beat({ kind: 'pool', site: call.site });
  for (const row of rows) {
    // `text.indexOf(mark, from)` goes on where it left off.
    if (row.iterates && !(row.iterates === 'this' && row.check && args.length > 1))
      m.noteIteration(basesAt(call, row.iterates)[0]);
    if (row.registers) register(m, call, row.registers);
    if (row.continues && membersOf(args[0]).some((error) => truthOf(error) === false)) notePassing(m);
    if (row.answers) noteAnswer(m);
  }
  const flowed = applyFlows(m, call);
  const result = flowed instanceof Unknown && flowed.origin.kind === 'store' ? foundInStore(m, call, flowed) : flowed;
  return rows.some(({ check }) => check) ? checked(m, call, result) : (result ?? m.unknown(INERT));
}

export function typedResult(m: Machine, call: LibraryCall, type: Api): Unknown {
  const { callee, rows } = call;
  const origin = !(callee instanceof Unknown)
    ? INERT
    : callee.origin.kind === 'store'
      ? originAfter(m, call)
      : callee.origin;
  const made = m.unknown(type.isStore ? { ...origin, kind: 'store' } : origin);
  made.api = type;
  made.call = call;
  if (!rows.some((row) => row.stored)) made.type = 'object';
  return made;
}

/** The result of a check remembers its call, for the search to work out what it proves. */
function checked(m: Machine, call: LibraryCall, flowed: Value): Value {
  const check = call.rows.find((row) => row.check)?.check;
  const [first] = call.args;
  if (check === 'throws' || (check === 'asserts' && truthOf(first) === false && m.heap.isInRequest))
    return raise(m, undefined);
  if (check === 'asserts') return void m.assume(first, 'truthy');
  if (flowed instanceof Obj) return flowed;
  const isUnder = check === 'startsWith' ? pathTest(m, call.receiver, first, false) : undefined;
  if (isUnder !== undefined) return isUnder;
  const access = check === 'includes' && membershipTest(call.receiver, first);
  if (access) return access;
  if (check === 'sameDigest' && call.args.some(isCredential) && !call.args.every(isInput))
    return ifGranted(true, false);
  const result = flowed instanceof Unknown && flowed.born > call.activation.start ? flowed : m.unknown(INERT);
  if (flowed === undefined && check !== 'position' && !check?.startsWith('asserts')) result.type = 'boolean';
  result.call = call;
  result.isInput ||= isGivenInput(call);
  if (check?.startsWith('asserts')) m.assume(result, 'returned');
  return result;
}
