import type { Lifeline, Vertex } from '../../analyzer/result.js';

/** A row counts from the top of the vertex's own lane. */
export interface Cell {
  vertex: Vertex;
  column: number;
  row: number;
}

export interface Layout {
  cells: Cell[];
  edges: [Cell, Cell][];
  omitted: number;
}

const MOST_VERTICES = 40;

/** Puts each vertex one column after the last of those that lead to it. */
export function layOut({ vertices, edges }: Lifeline): Layout {
  const parents = new Map(vertices.map(({ id }) => [id, [] as number[]]));
  for (const { from, to } of edges) parents.get(to)?.push(from);
  const drawn = worthDrawing(vertices, parents);

  const columns = new Map<number, number>();
  const columnOf = (id: number): number => {
    if (!columns.has(id)) {
      // Noted first, so that a cycle ends here.
      columns.set(id, -1);
      const earlier = (parents.get(id) ?? []).filter((parent) => drawn.has(parent));
      columns.set(id, Math.max(-1, ...earlier.map(columnOf)) + 1);
    }
    return columns.get(id) ?? 0;
  };

  const cells = new Map<number, Cell>();
  for (const vertex of vertices.filter(({ id }) => drawn.has(id))) {
    const column = columnOf(vertex.id);
    const above = [...cells.values()].filter(
      (cell) => cell.column === column && cell.vertex.handler === vertex.handler,
    );
    cells.set(vertex.id, { vertex, column, row: above.length });
  }
  const forward = edges.flatMap(({ from, to }): [Cell, Cell][] => {
    const [start, end] = [cells.get(from), cells.get(to)];
    return start && end && start.column < end.column ? [[start, end]] : [];
  });
  return { cells: [...cells.values()], edges: forward, omitted: vertices.length - cells.size };
}

/** Of a large lifeline: the slow vertices, then what leads to them, nearest first, then the rest in order. */
function worthDrawing(vertices: Vertex[], parents: Map<number, number[]>): Set<number> {
  const ids = new Set(vertices.filter(({ findings }) => findings.length > 0).map(({ id }) => id));
  for (const id of ids) for (const parent of parents.get(id) ?? []) ids.add(parent);
  for (const { id } of vertices) ids.add(id);
  return new Set([...ids].slice(0, MOST_VERTICES));
}
