// Says that the finding's line was reached, by a breakpoint that never pauses and is taken out at its second hit.
import { Session, type Debugger } from 'node:inspector';
import { pathToFileURL } from 'node:url';
import { orders, tell } from './log.js';

const TRIP = 'ehp-scan.trip';

let session: Session | undefined;
let breakpoints: string[] = [];
let hits = 0;

export function armTripwire(): void {
  hits = 0;
  if (breakpoints.length > 0) return;
  session ??= connect();
  const condition = `globalThis[Symbol.for('${TRIP}')]()`;
  const { line, column } = orders.place;
  for (const path of orders.paths) {
    const where = { url: pathToFileURL(path).href, lineNumber: line - 1, columnNumber: column - 1, condition };
    session.post('Debugger.setBreakpointByUrl', where, (error, set) => {
      if (!error) breakpoints.push((set as Debugger.SetBreakpointByUrlReturnType).breakpointId);
    });
  }
}

function connect(): Session {
  Object.defineProperty(globalThis, Symbol.for(TRIP), { value: trip });
  const connected = new Session();
  connected.connect();
  connected.post('Debugger.enable');
  return connected;
}

function trip(): false {
  tell({ type: 'ran' });
  if (++hits < 2) return false;
  for (const breakpointId of breakpoints) session?.post('Debugger.removeBreakpoint', { breakpointId });
  breakpoints = [];
  return false;
}
