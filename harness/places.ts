import type { Place } from '../analyzer/result.js';

export function covers(
  { line, column, endLine, endColumn }: Place,
  at: { line: number | null; column: number | null },
): boolean {
  const [row, offset] = [at.line ?? 0, at.column ?? 0];
  return (
    (row > line || (row === line && offset >= column)) && (row < endLine || (row === endLine && offset < endColumn))
  );
}

export const isTypeScript = (file: string): boolean => /\.[cm]?tsx?$/.test(file);
