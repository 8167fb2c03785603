import { wrap } from '../pretty/terminal.js';

/** Rows of plain text, with each column padded to its widest cell. Those that `isRight` picks align right. */
export function aligned(rows: string[][], isRight: (column: number) => boolean = () => false): string[][] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row.map((cell, column) =>
      isRight(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0),
    ),
  );
}

const LABEL_WIDTH = 10;

/** `label  text`, with the text wrapped under itself. */
export function labelled(label: string, text: string, width: number, tint: (text: string) => string): string[] {
  return wrap(text, width - LABEL_WIDTH).map(
    (line, index) => tint((index === 0 ? label : '').padEnd(LABEL_WIDTH)) + line,
  );
}
