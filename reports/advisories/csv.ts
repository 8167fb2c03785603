import { stringify } from 'csv-stringify/sync';
import { visible } from '../escape.js';

type Cell = string | number | boolean | null | undefined;

/** One column for each entry. No cell can run as a formula, and none holds a line break. */
export function csv<Row>(rows: Row[], columns: Record<string, (row: Row) => Cell>): string {
  // Spreadsheets skip the spaces before a formula.
  const cells = rows.map((row) => Object.values(columns).map((cell) => visible(String(cell(row) ?? '')).trim()));
  return stringify([Object.keys(columns), ...cells], {
    escape_formulas: true,
    quoted_match: /;/,
    record_delimiter: 'windows',
  });
}
