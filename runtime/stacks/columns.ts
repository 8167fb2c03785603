/** Text inserted into a script: its line, its column in the script as run (both from 1), and its length. */
export type Shift = [line: number, column: number, length: number];

interface ShiftSource {
  inFile(name: string): Shift[] | undefined;
  inEvaluated(scriptHash: string): Shift[] | undefined;
}

let source: ShiftSource | undefined;

export function readShiftsFrom(shifts: ShiftSource): void {
  source = shifts;
}

export function shiftsInFile(name: string): Shift[] | undefined {
  return source?.inFile(name);
}

export function shiftsAt(site: NodeJS.CallSite): Shift[] | undefined {
  if (!source) return undefined;
  return site.isEval() ? source.inEvaluated(site.getScriptHash()) : source.inFile(site.getFileName() ?? '');
}

/** The column that a call site has in the script as it was written. */
export function originalColumn(site: NodeJS.CallSite): number | null {
  return unshift(shiftsAt(site), site.getLineNumber(), site.getColumnNumber());
}

export function unshift(shifts: Shift[] = [], line: number | null, column: number | null): number | null {
  if (line === null || column === null) return column;
  let inserted = 0;
  for (const shift of shifts) {
    if (shift[0] > line) break;
    if (shift[0] === line && shift[1] < column) inserted += Math.min(shift[2], column - shift[1]);
  }
  return column - inserted;
}
