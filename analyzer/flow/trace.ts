/** Tells the way from input to sink in a few steps. */
import type { Edge } from '../evaluate/activation.js';
import { ELEMENT } from '../ir.js';
import { expressionAt } from '../project/expressions.js';
import { stepAt } from '../project/site.js';
import type { Site } from '../project/site.js';
import type { Step } from '../result.js';
import type { State } from './steps.js';

const MAX_STEPS = 12;

/** Every state from the input to the sink, those inside summarised functions too. */
function* statesFrom(first: State | undefined): Generator<State> {
  for (let state = first; state; state = state.next) {
    if (state.through) yield* statesFrom(state.through);
    else yield state;
  }
}

const isCall = (by: State['by']): by is Edge => by !== undefined && 'callee' in by;
const isIn = (site: Site, { callee: { code } }: Edge): boolean =>
  code?.site.module === site.module && code.id === site.functionId;

/** `start` is where the lifeline does. */
export function traceOf(arrival: State, entered: string, start: Site): Step[] {
  const states = [...statesFrom(arrival)];
  // `req`, `req.body`, `req.body.email`: the last of these is what people recognise.
  const reading = states.findIndex(({ by }) => by && !isCall(by) && by.kind !== 'field' && by.kind !== 'same');
  const reads = states.slice(0, reading < 0 ? undefined : reading + 1);
  const read = reads.findLast(({ value }) => value.site?.node?.op === 'load')?.value.site;
  const calls = states.map(({ by }) => by).filter(isCall);
  const site = read ?? (arrival.value.site?.node ? arrival.value.site : calls[0]?.callee.code?.site) ?? start;
  const name = read ? expressionAt(read) : '…';
  const steps = [stepAt(site, name.includes('…') ? `${entered} enters here` : `${entered} enters as \`${name}\``)];

  const before = new Set(calls.slice(0, calls.findLastIndex((edge) => isIn(site, edge)) + 1));
  for (const [index, { by, next }] of states.entries()) {
    if (!by) continue;
    if (!isCall(by)) {
      const readAt = by.kind === 'field' && index >= reads.length ? next?.value.site : undefined;
      if (by.kind === 'field' && readAt?.node?.op === 'load' && /^[a-z_$]/i.test(by.key))
        steps.push(stepAt(readAt, `its \`${by.key}\` is read`));
      if (by.kind === 'holds' && by.site?.node)
        steps.push(
          stepAt(by.site, /^\d/.test(by.key) || by.key === ELEMENT ? 'is collected' : `is stored in \`${by.key}\``),
        );
    } else if (!before.has(by) && by.activation.code && by.site.node)
      steps.push(stepAt(by.site, calledAt(by) ? `is passed to \`${calledAt(by)}\`` : 'is passed on'));
  }
  return shortened(steps);
}

function calledAt({ callee: { code }, site: { node } }: Edge): string {
  const name = code?.module.isStandIn ? '' : code?.ir.name;
  return name && name !== 'default' ? name : node?.op === 'call' && node.name !== ELEMENT ? node.name : '';
}

/** For a rule that needs no input: the calls that lead to the sink. */
export const callsAlong = (edges: readonly Edge[]): Step[] =>
  shortened(
    edges.flatMap(({ site, activation, callee: { code } }) =>
      activation.code && site.node
        ? stepAt(site, code?.ir.name && !code.module.isStandIn ? `calls \`${code.ir.name}\`` : 'runs a callback')
        : [],
    ),
  );

function shortened(steps: Step[]): Step[] {
  const distinct = steps.filter(
    ({ file, line }, index) => file !== steps[index - 1]?.file || line !== steps[index - 1]?.line || index === 1,
  );
  return distinct.length > MAX_STEPS ? distinct.toSpliced(MAX_STEPS / 2, distinct.length - MAX_STEPS) : distinct;
}
