/** Loops, switches and exceptions, on concrete values. */
import type { Each, Loop, NodeOf } from '../ir.js';
import { awaited } from './builtins/promises.js';
import { GOES_ON } from './closures.js';
import type { Frame, Run } from './closures.js';
import type { Compiler } from './compiler.js';
import { NS } from './prices.js';
import { Cell, Thing, Thrown, UNSEEN } from './things.js';
import type { Value } from './things.js';

/** What an exception costs the analyzer itself. */
const STEPS_TO_CATCH = 300;

/** `rounds` is given a function that runs the body once, and says whether another round may follow. */
function looping(
  c: Compiler,
  node: Loop | Each,
  extra: number,
  rounds: (frame: Frame, round: () => boolean) => void,
): Run {
  const [{ meter }, { breaks, continues, fresh }] = [c, node];
  const [[body, steps], spot] = [c.counted(node.body), c.spotAt(node)];
  return (frame) => {
    const outer = meter.enter(spot);
    let count = 0;
    try {
      rounds(frame, () => {
        spot.rounds = count++;
        meter.round(spot, steps + extra);
        body(frame);
        for (const index of fresh) frame.slots[index] = new Cell(frame.cellAt(index).value);
        if (frame.exit === continues) frame.exit = GOES_ON;
        return frame.exit === GOES_ON;
      });
    } catch (error) {
      // Where a run is halted, the loops that were running say why.
      if (error instanceof Thrown) meter.leave(outer);
      throw error;
    }
    meter.leave(outer);
    meter.coverRounds(spot, count);
    if (frame.exit === breaks) frame.exit = GOES_ON;
    return undefined;
  };
}

export function compileLoop(c: Compiler, node: Loop): Run {
  const [test, testSteps] = c.counted(node.test ?? { op: 'const', value: true });
  const [update, updateSteps] = c.counted(node.update ?? { op: 'const', value: undefined });
  const holds = c.truth();
  return looping(c, node, testSteps + updateSteps, (frame, round) => {
    if (node.testsFirst && !holds(test(frame))) return;
    while (round() && (update(frame), holds(test(frame))));
  });
}

export function compileEach(c: Compiler, node: Each): Run {
  const [over, write, spot] = [c.node(node.over), c.write(node.item), c.spotAt(node)];
  const run = looping(c, node, 1, (frame, round) => {
    const { world } = frame;
    const collection = frame.slots[node.item.index] as Value;
    c.meter.call = spot;
    for (const item of node.overKeys ? keysIn(frame, collection) : world.iterate(collection)) {
      // An unseen stream is waited for.
      write(frame, node.awaits && collection === UNSEEN ? awaited(world, item) : item);
      if (!round()) return;
    }
  });
  return (frame) => (write(frame, over(frame)), run(frame));
}

function keysIn({ world }: Frame, value: Value): Value[] {
  if (value === UNSEEN) return (world.meter.blind++, []);
  const keys = new Set(typeof value === 'string' ? Object.keys(value) : []);
  for (let holder = value; holder instanceof Thing; holder = holder.proto)
    for (const key of holder.keys()) keys.add(key);
  world.meter.charge(keys.size, NS.key);
  return [...keys];
}

export function compileSwitch(c: Compiler, { clauses }: NodeOf<'switch'>): Run {
  const tests = clauses.map(({ test }) => test && { run: c.branch(test), holds: c.truth() });
  const bodies = clauses.map(({ body }) => c.branch(body));
  return (frame) => {
    const found = tests.findIndex((test) => test?.holds(test.run(frame)));
    for (let index = found < 0 ? tests.indexOf(undefined) : found; bodies[index] && frame.exit === GOES_ON; index++)
      bodies[index]?.(frame);
    return undefined;
  };
}

export function compileTry(c: Compiler, node: NodeOf<'try' | 'throw'>): Run {
  if (node.op === 'throw') {
    const value = c.node(node.value);
    return (frame) => {
      throw new Thrown(value(frame));
    };
  }
  const [body, write] = [c.node(node.body), node.error && c.write(node.error)];
  const [handler, last] = [node.handler && c.branch(node.handler), node.last && c.node(node.last)];
  const attempt = (run: Run, frame: Frame): Thrown | undefined => {
    try {
      return void run(frame);
    } catch (error) {
      if (!(error instanceof Thrown)) throw error;
      c.meter.spent += STEPS_TO_CATCH;
      return error;
    }
  };
  return (frame) => {
    let thrown = attempt(body, frame);
    if (thrown && handler) {
      write?.(frame, thrown.value);
      thrown = attempt(handler, frame);
    }
    const { exit } = frame;
    frame.exit = GOES_ON;
    last?.(frame);
    if (frame.exit !== GOES_ON) return undefined;
    frame.exit = exit;
    if (thrown) throw thrown;
    return undefined;
  };
}
