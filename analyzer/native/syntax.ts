import type { Node } from 'web-tree-sitter';

export interface Span {
  start: number;
  end: number;
  line: number;
}

export const spanOf = (node: Node): Span => ({
  start: node.startIndex,
  end: node.endIndex,
  line: node.startPosition.row + 1,
});

export const isWithin = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** The variables that an expression reads. */
export function namesIn(node: Node | null | undefined): string[] {
  const isCalled = ({ nextSibling }: Node): boolean => nextSibling?.type === 'argument_list';
  const names = node?.descendantsOfType(['identifier', 'this']) ?? [];
  return names.filter((name) => !isCalled(name)).map(({ text }) => text);
}
