// Says that the finding's code was reached, by a breakpoint that never pauses and is taken out at its second hit.
import { Session, type Debugger } from 'node:inspector';
import { fileURLToPath } from 'node:url';
import type { Place } from '../../analyzer/result.js';
import { compiledPlaces } from './compiled.js';
import { orders, tell } from './log.js';

type Script = Debugger.ScriptParsedEventDataType;

const TRIP = 'ehp-scan.trip';

const session = new Session();
/** Where the finding's code can be stopped, in each script that holds it. */
const wires: Debugger.Location[] = [];
const breakpoints = new Map<Debugger.Location, string | undefined>();
let isConnected = false;
let hits = 0;

export function armTripwire(): void {
  if (!isConnected && orders.culprit === 'code') connect();
  hits = 0;
  wires.forEach(arm);
}

function connect(): void {
  isConnected = true;
  Object.defineProperty(globalThis, Symbol.for(TRIP), { value: trip });
  session.connect();
  const loaded: Script[] = [];
  session.on('Debugger.scriptParsed', ({ params }) => loaded.push(params));
  session.post('Debugger.enable');
  session.removeAllListeners().on('Debugger.scriptParsed', ({ params }) => layWire(params));
  loaded.forEach(layWire);
}

function layWire(script: Script): void {
  if (!script.url.startsWith('file:')) return;
  const found = orders.paths.includes(fileURLToPath(script.url)) && !script.sourceMapURL ? orders : compiledIn(script);
  const wire = found && stopWithin(script, found.step, found.place);
  if (!wire) return;
  wires.push(wire);
  arm(wire);
}

function compiledIn({ scriptId, url, sourceMapURL }: Script): { place: Place; step: Place } | undefined {
  const isOwnFile = orders.paths.includes(fileURLToPath(url));
  if (!sourceMapURL || (url.includes('/node_modules/') && !isOwnFile)) return undefined;
  const { scriptSource = '' } = ask<Debugger.GetScriptSourceReturnType>('Debugger.getScriptSource', { scriptId });
  const compiled = compiledPlaces(url, sourceMapURL, scriptSource);
  if (compiled) tell({ type: 'compiled', region: compiled.region });
  return compiled ?? (isOwnFile ? orders : undefined);
}

/** V8 moves a breakpoint in code that can never run on to the next code that can, so it is asked where one can stand. */
function stopWithin({ scriptId }: Script, step: Place, place: Place): Debugger.Location | undefined {
  const stopsFrom = ({ line, column }: Place): Debugger.Location[] =>
    ask<Debugger.GetPossibleBreakpointsReturnType>('Debugger.getPossibleBreakpoints', {
      start: { scriptId, lineNumber: line - 1, columnNumber: column - 1 },
      end: { scriptId, lineNumber: step.endLine - 1, columnNumber: step.endColumn - 1 },
      restrictToFunction: true,
    }).locations ?? [];
  // `new Thing(…)` stops at `new`, which is before the name.
  return stopsFrom(place)[0] ?? stopsFrom(step).at(-1);
}

function arm(location: Debugger.Location): void {
  if (breakpoints.has(location)) return;
  const wanted = { location, condition: `globalThis[Symbol.for('${TRIP}')]()` };
  breakpoints.set(location, ask<Debugger.SetBreakpointReturnType>('Debugger.setBreakpoint', wanted).breakpointId);
}

export function trip(): false {
  if (++hits <= 2) tell({ type: 'ran' });
  if (hits !== 2) return false;
  for (const breakpointId of breakpoints.values()) session.post('Debugger.removeBreakpoint', { breakpointId });
  breakpoints.clear();
  return false;
}

/** A session on its own thread answers before `post` returns. */
function ask<T>(method: string, params: object): Partial<T> {
  let answer = {};
  session.post(method, params, (_, result) => (answer = result ?? {}));
  return answer;
}
