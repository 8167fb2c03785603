/** Tells the way from input to sink in a few steps. */
import { ELEMENT } from '../ir.js';
import type { Trail } from '../lifelines/reach.js';
import { instructionAt } from '../link/graph.js';
import { expressionOf, stepAt } from '../places.js';
import type { Step } from '../result.js';
import type { State } from './steps.js';

const MAX_STEPS = 12;

/** Every state from the input to the sink, those inside summarised functions too. */
export function* statesFrom(first: State | undefined): Generator<State> {
  for (let state = first; state; state = state.next) {
    yield state;
    yield* statesFrom(state.through);
  }
}

export function traceOf(arrival: State, entered: string): Step[] {
  const states = [...statesFrom(arrival)];
  // `req`, `req.body`, `req.body.email`: the last of these is what people recognise.
  const start = states.findIndex(({ node }) => !node.isSynthetic);
  let read = Math.max(start, 0);
  while (states[read + 1]?.node.instruction?.op === 'load' && !states[read]?.move) read++;
  const { node, path } = states[read] ?? arrival;
  const unread = node.param === undefined || !/^\w/.test(path.first ?? '') ? '' : `.${path.first}`;
  const name = node.instruction ? expressionOf(node.frame.fn, node.id) + unread : '…';
  const steps = [stepAt(node, name.includes('…') ? `${entered} enters here` : `${entered} enters as \`${name}\``)];

  for (const { move } of states.slice(read)) {
    if (!move || move.site.id === 0) continue;
    const made = instructionAt(move.site);
    const callee = move.name && move.name !== 'default' ? move.name : made.op === 'call' ? made.name : '';
    if (move.kind === 'argument') steps.push(stepAt(move.site, callee ? `is passed to \`${callee}\`` : 'is passed on'));
    else steps.push(stepAt(move.site, move.name === ELEMENT ? 'is collected' : `is stored in \`${move.name}\``));
  }
  return shortened(steps);
}

/** For a rule that needs no input: the calls that lead to the sink. */
export function callsAlong(trail: Trail): Step[] {
  const steps: Step[] = [];
  for (let at: Trail | undefined = trail; at?.next && at.id !== undefined; at = at.next) {
    const { name } = at.next.frame.fn;
    steps.push(stepAt({ frame: at.frame, id: at.id }, name ? `calls \`${name}\`` : 'runs a callback'));
  }
  return shortened(steps);
}

function shortened(steps: Step[]): Step[] {
  const distinct = steps.filter(
    ({ file, line }, index) => file !== steps[index - 1]?.file || line !== steps[index - 1]?.line || index === 1,
  );
  return distinct.length > MAX_STEPS ? distinct.toSpliced(MAX_STEPS / 2, distinct.length - MAX_STEPS) : distinct;
}
