/** Branches, loops, jumps and exceptions. */
import { isVariable, nodesIn } from '../ir.js';
import type { Each, Loop, Node, NodeOf } from '../ir.js';
import { memoized } from '../memoized.js';
import { COUNT } from '../models/traits.js';
import { mapChoice, merged } from './choices.js';
import { forEachField, forEachItem } from './collections.js';
import type { Target } from './frame.js';
import type { End, Fork } from './heap.js';
import { assign, evaluate } from './interpreter.js';
import { noteLoop } from './loop-notes.js';
import type { Machine } from './machine.js';
import { narrow } from './narrowing.js';
import { isOrdering } from './operators.js';
import { repeat } from './repeat.js';
import { inputIn } from './unknowns.js';
import { INERT, membersOf, SOME_NUMBER, truthOf, Unknown } from './values.js';
import type { Value } from './values.js';

/** A loop whose test is known is unrolled this far, and an eighth as far inside another. Then its counter is any number. */
const UNROLLED = { atStartUp: 1024, inRequest: 32, atLeast: 4 };

export function runIf(m: Machine, { test, then, otherwise }: NodeOf<'if'>): Value {
  const value = evaluate(m, test);
  const { heap, jumps } = m;
  const truth = truthOf(value);
  if (heap.isDead) return undefined;
  if (truth === undefined)
    return m.branch(value, (holds) => {
      narrow(m, test, holds);
      return evaluate(m, holds ? then : otherwise);
    });
  const result = evaluate(m, truth ? then : otherwise);
  // A server that always refused to start would not have been written: some setting is missing only here.
  if (!heap.isInRequest && m.jumps === jumps) heap.isDead = false;
  return result;
}

export function leave(m: Machine, target: Target, value: Value): undefined {
  const { heap, frame } = m;
  if (heap.isDead) return;
  if (value === m.rejected) frame.rejects = true;
  else {
    target.ends.push(heap.endOfJump(target.fork, value));
    m.jumps++;
  }
  heap.isDead = true;
}

export function raise(m: Machine, error: Value): undefined {
  if (m.heap.isDead) return;
  mayThrow(m, error);
  m.heap.isDead = true;
}

/** What is thrown is kept as one new value: a `catch` writes to what it gets, and such values are never joined. */
export function mayThrow(m: Machine, error: Value): void {
  const input = inputIn(m, error);
  if (!input) return;
  const { frame, heap } = m;
  const sources = frame.thrown ? [frame.thrown, input] : [input];
  frame.thrown = merged(
    heap,
    sources.map((from) => ({ kind: 'same', from, guard: undefined })),
  );
}

/** Joins the paths that have jumped to the target with the one that has got here, which gives `value`. */
export function arrive(m: Machine, { fork, ends }: Target, value: Value): Value {
  const { heap } = m;
  if (ends.length === 0) return value;
  if (!heap.isDead) ends.push(heap.endOfJump(fork, value));
  heap.rewind(fork);
  return heap.merge(fork, ends);
}

export function withTarget(m: Machine, label: number | undefined, work: () => void): undefined {
  if (label === undefined) return void work();
  const target: Target = { fork: m.heap.fork(), ends: [] };
  (m.frame.labels ??= [])[label] = target;
  work();
  arrive(m, target, undefined);
}

export function runSwitch(m: Machine, { clauses }: NodeOf<'switch'>): undefined {
  const { heap, frame } = m;
  const start = heap.fork();
  // Each clause is jumped to, from the test that holds, and fallen into from the clause before.
  const entries = clauses.map((): Target => ({ fork: start, ends: [] }));
  const past: Target = { fork: start, ends: [] };
  clauses.forEach(({ test }, index) => {
    if (test && !heap.isDead)
      m.branch(evaluate(m, test), (holds) => (holds ? leave(m, entries[index] ?? past, undefined) : undefined));
  });
  leave(m, entries[clauses.findIndex(({ test }) => !test)] ?? past, undefined);
  const isUndecided = [...entries, past].filter(({ ends }) => ends.length > 0).length > 1;
  if (isUndecided) frame.undecided++;
  clauses.forEach(({ body }, index) => {
    arrive(m, entries[index] ?? past, undefined);
    evaluate(m, body);
  });
  arrive(m, past, undefined);
  return undefined;
}

export function runTry(m: Machine, node: NodeOf<'try'>): undefined {
  const { heap, frame } = m;
  const targets = [frame.returns, ...(frame.labels ?? [])].filter(Boolean);
  const before = targets.map(({ ends }) => ends.length);
  if (node.handler) runCatch(m, node, node.handler);
  else evaluate(m, node.body);
  if (!node.last) return;
  const { isDead } = heap;
  heap.isDead = false;
  const fork = heap.fork();
  evaluate(m, node.last);
  // The paths that have jumped out ran it too.
  const changes = heap.changesSince(fork, fork.time);
  targets.forEach(({ ends }, index) => {
    for (const end of changes.size > 0 ? ends.slice(before[index]) : [])
      end.changes = new Map([...end.changes, ...changes]);
  });
  heap.isDead ||= isDead;
}

function runCatch(m: Machine, { body, error }: NodeOf<'try'>, handler: Node): void {
  const { heap, frame } = m;
  const [fork, thrownBefore] = [heap.fork(), frame.thrown];
  frame.thrown = undefined;
  evaluate(m, body);
  const caught = frame.thrown ?? m.unknown(INERT);
  frame.thrown = thrownBefore;
  const done = heap.endOfBranch(fork, undefined);
  const ends: End[] = heap.isDead ? [] : [done];
  heap.rewind(fork);
  keepWrites(m, fork, done);
  if (error) assign(m, error, caught, true);
  frame.undecided++;
  evaluate(m, handler);
  frame.undecided--;
  if (!heap.isDead) ends.push(heap.endOfBranch(fork, undefined));
  heap.rewind(fork);
  heap.merge(fork, ends);
}

/** What a handler sees of the work that failed. Start-up is taken to succeed; a request may have got any way. */
function keepWrites(m: Machine, fork: Fork, { changes }: End): void {
  const { heap } = m;
  for (const [slot, { after }] of changes)
    if (!heap.isInRequest) heap.write(slot, after);
    else if (!slot.holder && slot.born >= heap.activation.start) heap.write(slot, m.join(slot.value, after));
  heap.guard = fork.guard;
}

function runBody(m: Machine, node: Loop | Each): void {
  withTarget(m, node.continues, () => void evaluate(m, node.body));
}

export function runEach(m: Machine, node: Each): undefined {
  const { frame, heap } = m;
  const over = evaluate(m, node.over);
  m.site = frame.siteOf(node);
  const visit = (item: Value, key: Value): void => {
    for (const index of node.fresh) frame.declare(index, undefined, heap.tick());
    assign(m, node.item, node.overKeys ? key : item, true);
    runBody(m, node);
  };
  const { awaits } = node;
  if (heap.isDead) return;
  return withTarget(m, node.breaks, () =>
    node.overKeys
      ? forEachField(m, over, visit, { awaits, inherited: true, keysOnly: true })
      : forEachItem(m, over, visit, { awaits }),
  );
}

export function runLoop(m: Machine, node: Loop): undefined {
  const { frame, heap } = m;
  const usual = heap.isInRequest ? UNROLLED.inRequest : UNROLLED.atStartUp;
  const limit = Math.max(UNROLLED.atLeast, usual >> (3 * Math.min(frame.unrolling++, 8)));
  const test = (): Value => (node.test ? evaluate(m, node.test) : true);
  const round = (): void => {
    runBody(m, node);
    for (const index of node.fresh) frame.declare(index, frame.slots[index]?.value, heap.tick());
    if (node.update) evaluate(m, node.update);
  };
  const isEndless = !node.test || node.test.op === 'const';
  noteLoop(m, node, m.moment());

  withTarget(m, node.breaks, () => {
    const { undecided } = frame;
    const { jumps } = m;
    const [fork, returns] = [heap.fork(), frame.returns.ends.length];
    let value: Value = true;
    for (let count = 0; !heap.isDead; count++) {
      const tested = heap.tick();
      if (count > 0 || node.testsFirst) value = test();
      // `while (this.isOpen)`, where only a `return` ends it.
      const isStuck = frame.returns.ends.length > returns && !heap.hasReadChange(fork, tested);
      if (truthOf(value) === false) return;
      const isEnough = count >= limit || m.isTired || isStuck;
      if (truthOf(value) === undefined || isEnough || (isEndless && (frame.undecided > undecided || node.awaits)))
        break;
      round();
    }
    if (heap.isDead) return;
    for (const counter of countersOf(node)) {
      const slot = frame.slotOf(counter);
      heap.write(
        slot,
        mapChoice(heap, heap.read(slot), (one) => (typeof one === 'number' ? SOME_NUMBER : one)),
      );
    }
    m.site = frame.siteOf(node);
    repeat(
      m,
      { extent: node.test?.op === 'logical' ? undefined : upperBoundOf(m, value), measure: COUNT, awaits: node.awaits },
      () => {
        const holds = test();
        m.assume(holds, 'truthy');
        if (truthOf(holds) !== false) round();
        return undefined;
      },
    );
    if (isEndless && m.jumps > jumps && (frame.returns.ends.length > 0 || node.breaks !== undefined))
      heap.isDead = true;
  });
  frame.unrolling--;
}

const countersOf = memoized(
  ({ update }: Loop) =>
    update
      ? nodesIn(update, 'assign')
          .map(({ target }) => target)
          .filter(isVariable)
      : [],
  new WeakMap(),
);

/** Of `i < n`, `n`; of `i > 0` and `while (n--)`, the counter, which starts from the bound. */
function upperBoundOf(m: Machine, test: Value): Unknown | undefined {
  const bounds = membersOf(test).map((one): Value => {
    if (!(one instanceof Unknown) || !one.comparison) return one;
    const { operator, left, right } = one.comparison;
    if (isOrdering(operator)) return operator.startsWith('<') ? right : left;
    return operator.startsWith('!=') ? right : undefined;
  });
  return inputIn(m, m.join(...bounds), 'itself');
}
