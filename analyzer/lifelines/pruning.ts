import type { Activation, Edge } from '../evaluate/activation.js';

/**
 * Takes out of the call graph what no request leads to any longer: the runs of lifelines that were replaced, and general
 * runs whose summaries were never used. The search would only follow them to a dead end.
 */
export function prune(edges: readonly Edge[], isReplaced: (run: Activation) => boolean): void {
  const callees = new Map<Activation, Activation[]>();
  for (const { activation, callee } of edges)
    if (!callees.get(activation)?.push(callee)) callees.set(activation, [callee]);
  const reached = new Set([...callees.keys()].filter((one) => !one.code && !isReplaced(one)));
  for (const caller of reached) for (const callee of callees.get(caller) ?? []) reached.add(callee);
  for (const one of new Set(edges.flatMap(({ activation, callee }) => [activation, callee]))) {
    one.isPruned = !reached.has(one);
    one.callers = one.callers.filter(({ activation }) => reached.has(activation));
  }
}
