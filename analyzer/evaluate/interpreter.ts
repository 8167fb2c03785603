/** Evaluates the IR. An unknown test takes both branches; a `return`, a jump or a `throw` leaves the heap dead. */
import { ELEMENT, isSameVariable } from '../ir.js';
import type { CallNode, Key, Load, Member, Node, NodeOf, Variable } from '../ir.js';
import { keeping, mapChoice } from './choices.js';
import { append, appendAll, arrayOf, forEachItem, knownItems } from './collections.js';
import { getAt, setAt, spread } from './computed.js';
import { literalOf } from './constants.js';
import { runEach, runIf, runLoop, runSwitch, runTry, leave, raise, withTarget } from './control.js';
import { decorate } from './decorators.js';
import { asLoop } from './effort.js';
import { define, defineAccessor, get, own, set, slotAt } from './fields.js';
import { MANY_MEMBERS, thinned } from './folding.js';
import { construct, invoke, invokeMethod, invokeSuper } from './invoke.js';
import { callHelper } from './library.js';
import type { Machine } from './machine.js';
import { binary, concat, unary } from './operators.js';
import { noteCut } from './sizes.js';
import { IS_SMALL, SPREAD } from './unknowns.js';
import {
  ABSENT,
  Choice,
  isFunction,
  isNullish,
  isPrimitive,
  membersOf,
  Obj,
  Pattern,
  SOME_BOOLEAN,
  SOME_TEXT,
  truthOf,
  Unknown,
} from './values.js';
import type { Call, Single, Value } from './values.js';

export function evaluate(m: Machine, node: Node): Value {
  switch (node.op) {
    case 'local':
    case 'captured':
    case 'top':
      return read(m, node);
    case 'const':
      return node.value;
  }
  if (m.heap.isDead) return undefined;
  m.step();
  m.depth++;
  const value = evaluateCompound(m, node);
  m.depth--;
  return value instanceof Choice && (value.members.length > MANY_MEMBERS || m.isTired) ? thinned(m, value) : value;
}

function evaluateCompound(m: Machine, node: Exclude<Node, Variable | NodeOf<'const'>>): Value {
  const { frame, heap } = m;
  switch (node.op) {
    case 'load':
      return load(m, evaluate(m, node.object), node);
    case 'call':
      return call(m, node);
    case 'block': {
      for (const index of node.fresh) frame.declare(index, ABSENT, heap.tick());
      let value: Value;
      for (const item of node.items) if (!heap.isDead) value = evaluate(m, item);
      return value;
    }
    case 'assign':
      return assign(m, node.target, evaluate(m, node.value), node.declares);
    case 'if':
      return runIf(m, node);
    case 'return':
      return leave(m, frame.returns, evaluate(m, node.value));
    case 'logical':
      return logical(m, node);
    case 'binary':
      return binary(m, node.operator, evaluate(m, node.left), evaluate(m, node.right), frame.siteOf(node));
    case 'store':
      return store(m, node);
    case 'unary':
      return node.operator === 'typeof' && node.operand.op === 'global' && !m.loader.hasGlobal(node.operand.name)
        ? typeOfMissing(m, node.operand.name)
        : unary(m, node.operator, evaluate(m, node.operand));
    case 'global':
      return m.loader.globalIn(frame.code.module, node.name);
    case 'function':
      return closure(m, node.id);
    case 'object': {
      const object = m.object('object', frame.siteOf(node));
      for (const member of node.members)
        if (member.op === 'member') addMember(m, object, member, true);
        else {
          const source = evaluate(m, member.value);
          m.site = frame.siteOf(member);
          m.noteIteration(source);
          spread(m, object, source);
        }
      if (!object.isCopy && object.slots?.has(SPREAD)) define(m, object, IS_SMALL, true);
      return object;
    }
    case 'await': {
      const value = evaluate(m, node.value);
      m.beat({ kind: 'await', site: frame.siteOf(node) });
      return value === m.rejected ? raise(m, undefined) : value;
    }
    case 'concat': {
      const parts = node.parts.map((part) => evaluate(m, part));
      m.site = frame.siteOf(node);
      return concat(m, parts, node.appends);
    }
    case 'array':
      return array(m, node);
    default:
      return evaluateRare(m, node);
  }
}

function evaluateRare(m: Machine, node: Node): Value {
  const { frame } = m;
  if ('at' in node) m.site = frame.siteOf(node);
  switch (node.op) {
    case 'throw':
      return raise(m, evaluate(m, node.value));
    case 'regex':
      return Object.assign(m.object('regex'), { pattern: new Pattern(node.source, node.flags, m.site) });
    case 'try':
      return runTry(m, node);
    case 'each':
      return asLoop(m, () => runEach(m, node));
    case 'loop':
      return asLoop(m, () => runLoop(m, node));
    case 'switch':
      return runSwitch(m, node);
    case 'labelled':
      return withTarget(m, node.label, () => void evaluate(m, node.body));
    case 'jump':
      return leave(m, frame.labels?.[node.label] ?? frame.returns, undefined);
    case 'class':
      return defineClass(m, node);
    case 'decorate': {
      const decorators = node.decorators.map((decorator) => evaluate(m, decorator));
      const [target, key] = [evaluate(m, node.target), node.member && keyFor(m, node.member)];
      m.site = frame.siteOf(node);
      return decorate(m, decorators, target, key, node.param);
    }
    case 'delete':
      return remove(m, evaluate(m, node.object), keyFor(m, node.key));
    case 'rest':
      return rest(m, evaluate(m, node.source), node.except);
    case 'yield': {
      const value = evaluate(m, node.value);
      if (value === m.rejected) return raise(m, undefined);
      if (frame.yields && !m.heap.isDead) (node.isDelegated ? appendAll : append)(m, frame.yields, value);
      return frame.sent ?? settled(m, value);
    }
    case 'import':
      return m.loader.import(node.specifier, frame.code.module);
    case 'link':
      return void m.loader.link(node);
    case 'export':
      return void m.loader.export(node);
    default:
      return undefined;
  }
}

/** A global that Node lacks may still be there if it has a model: a polyfill may add it. */
const typeOfMissing = (m: Machine, name: string): Value =>
  m.catalogue.module('global')?.member(name) ? SOME_TEXT : 'undefined';

function read(m: Machine, variable: Variable): Value {
  const value = m.heap.read(m.frame.slotOf(variable));
  if (value === ABSENT) return undefined;
  const mayLack = value instanceof Choice && value.members.includes(ABSENT);
  return mayLack ? mapChoice(m.heap, value, (one) => (one === ABSENT ? undefined : one)) : value;
}

export function assign(m: Machine, target: Variable, value: Value, declares: boolean): Value {
  const { frame, heap } = m;
  if (heap.isDead) return value;
  // A variable that closures capture has had its slot since its block began.
  if (declares && target.op === 'local' && !frame.code.ir.captured.includes(target.index))
    frame.declare(target.index, value, heap.tick());
  else heap.write(frame.slotOf(target), value);
  return value;
}

const keyFor = (m: Machine, key: Key): Value => (typeof key === 'string' ? key : evaluate(m, key));

function load(m: Machine, object: Value, node: Load): Value {
  const { key, isOptional } = node;
  if (isOptional && isNullish(object)) return undefined;
  const name = keyFor(m, key);
  const site = (m.site = m.frame.siteOf(node));
  const value = typeof name === 'string' ? get(m, object, name) : getAt(m, object, name);
  if (typeof key !== 'string' && typeof name === 'string') m.noteTable(object);
  if (value instanceof Unknown && (value.isInput || value.origin.fields)) value.site ??= site;
  return isOptional && object instanceof Choice && object.members.some(isNullish) ? m.join(value, undefined) : value;
}

function store(m: Machine, node: NodeOf<'store'>): Value {
  const { frame, heap } = m;
  const [object, key, written] = [evaluate(m, node.object), keyFor(m, node.key), node.value];
  const isCopy =
    written.op === 'load' &&
    typeof written.key !== 'string' &&
    typeof node.key !== 'string' &&
    isSameVariable(written.key, node.key);
  const source = isCopy ? evaluate(m, written.object) : undefined;
  // `target[name] = source[name]`, whatever the name is, keeps each field under its own.
  if (!isPrimitive(key) && membersOf(source).some((one) => one instanceof Obj && one.kind === 'object')) {
    m.site = frame.siteOf(node);
    if (key instanceof Choice && key.members.every(isPrimitive))
      return m.forEachMember(key, (name) => void setAt(m, object, name, getAt(m, source, name)));
    return m.maybe(() => void spread(m, object, source));
  }
  const value = isCopy ? load(m, source, written) : evaluate(m, written);
  m.site = frame.siteOf(node);
  if (key === 'length') noteCut(object);
  if (!heap.isDead) setAt(m, object, key, value);
  return value;
}

function logical(m: Machine, { operator, left, right }: NodeOf<'logical'>): Value {
  const value = evaluate(m, left);
  const isFallback = operator === '??' || operator === '=';
  const givesWay = (one: Single): boolean | undefined => {
    if (isFallback && !(one instanceof Unknown)) return one === undefined || (one === null && operator === '??');
    const truth = isFallback ? (one as Unknown).type && true : truthOf(one);
    return truth === undefined ? undefined : truth === (operator === '&&');
  };
  const verdicts = membersOf(value).map(givesWay);
  if (verdicts.every((verdict) => verdict === false)) return value;
  if (verdicts.every((verdict) => verdict === true)) return evaluate(m, right);
  const kept = keeping(value, (one) => givesWay(one) !== true);
  const { guard } = m.heap;
  return m.paths(2, (index) => {
    if (index === 0) {
      m.assume(value, operator === '&&' ? 'truthy' : 'falsy');
      return evaluate(m, right);
    }
    if (operator === '&&') {
      m.assume(value, 'falsy');
      return mapChoice(m.heap, kept, (one) =>
        one instanceof Unknown && (one.isInput || one.type === 'boolean') ? false : one,
      );
    }
    // Data stays itself, so that a later check of it or write to it counts; of a test, what matters is its outcome.
    const isTest = membersOf(kept).every(
      (one) =>
        isPrimitive(one) || (one instanceof Unknown && (one.comparison ?? one.call?.rows.some(({ check }) => check))),
    );
    if (isTest && !isFallback) m.assume(value, 'truthy');
    else m.heap.guard = guard;
    return isFallback
      ? kept
      : mapChoice(m.heap, kept, (one) => (one instanceof Unknown && one.type === 'boolean' ? true : one));
  });
}

export function closure(m: Machine, id: number): Obj {
  const { frame, heap } = m;
  const code = frame.code.module.code(id);
  const made = m.object('function', code.site);
  made.code = code;
  if (code.ir.captures.length > 0) made.captures = code.ir.captures.map((variable) => frame.slotOf(variable));
  if (!heap.isInRequest && !code.module.isStandIn) m.seen.closures.push(made);
  if (code.ir.directives.some((directive) => directive !== 'use strict')) m.seen.directed.push(made);
  return made;
}

function addMember(m: Machine, object: Obj, member: Member, isEnumerable: boolean): void {
  const [key, value] = [keyFor(m, member.key), evaluate(m, member.value)];
  m.site = m.frame.siteOf(member);
  if (!isPrimitive(key)) return setAt(m, object, key, value);
  if (member.kind === 'value' && member.key === '__proto__') return void (object.proto = value);
  const slot =
    member.kind === 'value'
      ? define(m, object, String(key), value)
      : defineAccessor(m, object, String(key), member.kind, value);
  slot.isEnumerable = isEnumerable;
}

function defineClass(m: Machine, { id, parent, methods, statics }: NodeOf<'class'>): Value {
  const made = closure(m, id);
  const prototype = own(m, made, 'prototype') as Obj;
  if (parent) {
    const base = evaluate(m, parent);
    // An object has one prototype, and of a choice of classes the program's own says the most.
    made.proto =
      membersOf(base).findLast((one) => one instanceof Obj) ??
      membersOf(base).find((one) => one instanceof Unknown) ??
      m.unknown();
    prototype.proto = get(m, made.proto, 'prototype');
  }
  for (const member of methods) addMember(m, prototype, member, false);
  for (const member of statics) addMember(m, made, member, false);
  return made;
}

function array(m: Machine, node: NodeOf<'array'>): Value {
  const { frame } = m;
  const items = node.items.map((item) => evaluate(m, item.op === 'spread' ? item.value : item));
  m.site = frame.siteOf(node);
  if (node.items.every(({ op }) => op !== 'spread')) return arrayOf(m, items);
  const made = Object.assign(arrayOf(m), { isCopy: true });
  node.items.forEach((item, index) => {
    if (item.op === 'spread') m.site = frame.siteOf(item);
    (item.op === 'spread' ? appendAll : append)(m, made, items[index]);
  });
  return made;
}

function remove(m: Machine, object: Value, key: Value): Value {
  if (!isPrimitive(key)) return SOME_BOOLEAN;
  return m.forEachMember(object, (holder) => {
    if (holder instanceof Obj) m.heap.write(slotAt(holder, String(key)), ABSENT);
    else if (holder instanceof Unknown && holder.isInput) set(m, holder, String(key), undefined);
    return true;
  });
}

function rest(m: Machine, source: Value, except: Key[] | number): Value {
  if (typeof except === 'number') return m.callMethod(source, 'slice', [except]);
  const object = m.object();
  spread(
    m,
    object,
    source,
    except.flatMap((key) => literalOf(keyFor(m, key)) ?? []),
  );
  return object;
}

function call(m: Machine, node: CallNode): Value {
  const { frame, heap } = m;
  const { form, callee: written, isOptional } = node;
  const isMethod = form === 'method' && written.op === 'load';
  const { guard } = heap;
  const subject = evaluate(m, isMethod ? written.object : written);
  if (isOptional && isNullish(subject)) return undefined;
  const key = isMethod ? keyFor(m, written.key) : undefined;
  const receiver = node.self ? evaluate(m, node.self) : isMethod ? subject : undefined;
  const args: Value[] = [];
  const made: Call = {
    site: frame.siteOf(node),
    name: node.name,
    receiver,
    args,
    tail: undefined,
    newTarget: undefined,
    isUnused: node.isUnused,
  };
  for (const arg of node.args)
    if (arg.op !== 'spread') args.push(evaluate(m, arg));
    else {
      const list = evaluate(m, arg.value);
      m.site = frame.siteOf(arg);
      spreadArguments(m, list, made, args);
    }
  if (heap.isDead) return undefined;
  m.site = made.site;
  if (form === 'new') return construct(m, subject, made);
  if (form === 'super') return invokeSuper(m, subject, made);
  const helper = m.catalogue.helper(node.name);
  if (helper && !frame.code.module.isStandIn) return callHelper(m, helper, made);
  if (!isMethod) return invoke(m, subject, made, isOptional);
  if (isPrimitive(key)) made.name = String(key);
  frame.beforePromise = guard;
  if (typeof key === 'string' && key !== written.key) m.noteTable(subject);
  return invokeMethod(m, subject, key ?? ELEMENT, made, isOptional);
}

/** A list of unknown length gives one argument for each thing that may be in it, and the call's `tail` for the rest. */
export function spreadArguments(m: Machine, list: Value, into: Call, args: Value[]): void {
  const known = knownItems(m, list);
  if (known) return void known.forEach((item) => args.push(item));
  const items = new Set<Value>();
  forEachItem(m, list, (item) => void items.add(item), { isCopy: true });
  args.push(...items);
  into.tail = m.join(...items);
}

/** What a coroutine library gives back for a yield: a promise's value, or the outcome of a function that takes a callback. */
function settled(m: Machine, yielded: Value): Value {
  if (!m.heap.isInRequest || !isFunction(yielded)) return yielded;
  m.call(yielded, [m.unknown()]);
  return m.unknown();
}
