// Says that the finding's line was reached, by a breakpoint that never pauses and is taken out at its second hit.
import { Session, type Debugger } from 'node:inspector';
import { pathToFileURL } from 'node:url';
import { compiledPlaces } from './compiled.js';
import { orders, tell } from './log.js';

const TRIP = 'ehp-scan.trip';

/** For each script's URL, where the finding stands in it. */
const wires = new Map(orders.paths.map((path) => [pathToFileURL(path).href, orders.place]));
const withSourceMaps: Debugger.ScriptParsedEventDataType[] = [];
let session: Session | undefined;
let breakpoints: string[] = [];
let hits = 0;

export function armTripwire(): void {
  session ??= connect();
  for (const script of withSourceMaps.splice(0)) followSourceMap(session, script);
  hits = 0;
  if (breakpoints.length > 0) return;
  const condition = `globalThis[Symbol.for('${TRIP}')]()`;
  for (const [url, { line, column }] of wires) {
    const where = { url, lineNumber: line - 1, columnNumber: column - 1, condition };
    session.post('Debugger.setBreakpointByUrl', where, (error, set) => {
      if (!error) breakpoints.push((set as Debugger.SetBreakpointByUrlReturnType).breakpointId);
    });
  }
}

function connect(): Session {
  Object.defineProperty(globalThis, Symbol.for(TRIP), { value: trip });
  const connected = new Session();
  connected.connect();
  connected.on('Debugger.scriptParsed', ({ params }) => {
    if (params.sourceMapURL && !params.url.includes('/node_modules/')) withSourceMaps.push(params);
  });
  connected.post('Debugger.enable');
  return connected;
}

function followSourceMap(
  connected: Session,
  { scriptId, url, sourceMapURL = '' }: Debugger.ScriptParsedEventDataType,
): void {
  // A session on its own thread answers before `post` returns.
  let text = '';
  connected.post(
    'Debugger.getScriptSource',
    { scriptId },
    (error, source) => (text = error ? '' : source.scriptSource),
  );
  const compiled = compiledPlaces(url, sourceMapURL, text);
  if (!compiled) return;
  wires.set(url, compiled.place);
  disarm();
  tell({ type: 'compiled', region: compiled.region });
}

function trip(): false {
  tell({ type: 'ran' });
  if (++hits === 2) disarm();
  return false;
}

function disarm(): void {
  for (const breakpointId of breakpoints) session?.post('Debugger.removeBreakpoint', { breakpointId });
  breakpoints = [];
}
