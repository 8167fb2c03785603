/** Text inserted into a script: its line, its column in the script as run (both from 1), and its length. */
export type Shift = [line: number, column: number, length: number];

type ShiftSource = (site: NodeJS.CallSite) => Shift[] | undefined;

let shiftsIn: ShiftSource = () => undefined;

export function readShiftsFrom(source: ShiftSource): void {
  shiftsIn = source;
}

/** The column that a call site has in the script as it was written. */
export function originalColumn(site: NodeJS.CallSite): number | null {
  const column = site.getColumnNumber();
  const shifts = shiftsIn(site);
  return column === null || !shifts ? column : unshift(shifts, site.getLineNumber() ?? 0, column);
}

export function unshift(shifts: Shift[], line: number, column: number): number {
  let inserted = 0;
  for (const shift of shifts) {
    if (shift[0] > line) break;
    if (shift[0] === line && shift[1] < column) inserted += Math.min(shift[2], column - shift[1]);
  }
  return column - inserted;
}
