/** An interval, or a timeout that sets itself again, is a lifeline. One that a handler starts is part of the handler's. */
import { bound } from '../evaluate/builtins/functions.js';
import { setTimer } from '../evaluate/builtins/promises.js';
import type { Frame } from '../evaluate/frame.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { INERT } from '../evaluate/values.js';
import type { LibraryCall } from '../evaluate/values.js';
import { nodesIn } from '../ir.js';
import { relativePath } from '../project/disk.js';
import { closureIn } from './framework.js';
import type { Framework } from './framework.js';

/** What is there runs in a process of its own, with no clients to starve. */
const SCRIPT_FOLDER = /^(?:scripts?|tools|docker|migrations)\//;

const isInAScript = (
  { unit, loader }: Machine,
  {
    site: {
      module: { path },
    },
  }: LibraryCall,
): boolean =>
  !unit.entries.includes(path) &&
  SCRIPT_FOLDER.test(relativePath(unit.folder, path)) &&
  !loader.modules.get(path)?.isImported;

/** Its callback is one of the running functions, or calls one. */
function recurs(m: Machine, { api, args: [callback] }: LibraryCall): boolean {
  const code = closureIn(callback)?.code;
  const called = code ? nodesIn(code.ir.body, 'call').map(({ name }) => name) : [];
  for (let frame: Frame | undefined = m.frame; frame; frame = frame.caller)
    if (frame.closure && (frame.code === code || called.includes(frame.code.ir.name))) return true;
  return api.name === 'setInterval';
}

const startTimer: Hook = (m, call) => {
  const [callback, , ...args] = call.args;
  if (m.request || !recurs(m, call) || !isCallable(callback)) return setTimer(m, call);
  const name = closureIn(callback)?.code?.ir.name || (m.frame.closure && m.frame.code.ir.name) || call.api.name;
  const items = [args.length > 0 ? bound(m, callback, undefined, args) : callback];
  if (!isInAScript(m, call))
    add(m, { site: call.site, call, kind: 'timer', framework: 'timers', methods: ['TIMER'], paths: [name], items });
  return Object.assign(m.unknown(INERT), { type: 'object' });
};

export const timers: Framework = () => ({ hooks: { 'global:{setInterval,setTimeout}': startTimer } });
