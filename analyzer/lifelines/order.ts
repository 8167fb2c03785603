import type { Frame, Site } from '../link/graph.js';
import type { Linker } from '../link/linker.js';

const MAX_DEPTH = 500;

/** Compares sites by when start-up gets to them, which decides the routes that a middleware comes before. */
export function startUpOrder({ imports, frames }: Linker): (a: Site, b: Site) => number {
  /** The ids of the imports and calls that lead to each frame, from the first file to run. */
  const trails = new Map<Frame, number[]>();
  const entered = new Map<Frame, [id: number, frame: Frame][]>();
  const enter = ({ frame, id }: Site, inner: Frame): void => {
    const list = entered.get(frame);
    if (list) list.push([id, inner]);
    else entered.set(frame, [[id, inner]]);
  };
  for (const [node, modules] of imports.loadedBy) for (const { top } of modules) enter(node, top);
  for (const frame of frames)
    if (frame.closure && frame.callers.length === 0) enter(frame.closure.site, frame);
    else for (const { call } of frame.callers) if (call) enter(call, frame);

  const visit = (frame: Frame, trail: number[]): void => {
    if (trails.has(frame) || trail.length > MAX_DEPTH) return;
    trails.set(frame, trail);
    for (const [id, inner] of entered.get(frame)?.sort(([a], [b]) => a - b) ?? [])
      if (!trails.has(inner)) visit(inner, [...trail, id, trails.size]);
  };
  const programs = [...imports.modules.values()].filter(({ isImported }) => !isImported).map(({ top }) => top);
  for (const frame of [...programs, ...frames]) visit(frame, [trails.size]);

  return (a, b) => {
    const [left, right] = [a, b].map(({ frame, id }) => [...(trails.get(frame) ?? []), id]) as [number[], number[]];
    const fork = left.findIndex((id, depth) => id !== right[depth]);
    return fork < 0 ? left.length - right.length : (left[fork] ?? 0) - (right[fork] ?? -1);
  };
}
