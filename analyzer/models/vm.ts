/** A fixed `vm` script is code like any other, whose globals are the fields of its context object. */
import { UNKNOWN_TEXT } from '../fold/constant.js';
import { Folder } from '../fold/folder.js';
import { Frame, invocationOf } from '../link/graph.js';
import type { Call } from '../link/graph.js';
import type { Linker } from '../link/linker.js';
import { LibraryToken } from '../link/tokens.js';
import type { Framework } from './index.js';

/** A script with a shorter time limit is how people run risky work safely. */
const LONG_TIMEOUT_MS = 1000;
const RUNS = /^runIn(?:New)?Context$/;

export const vm: Framework = {
  rows: [
    { api: 'vm:createContext', flows: ['0 -> result'] },
    { api: 'vm:{,Script().}{runInContext,runInNewContext}', flows: [] },
  ],

  discover(linker) {
    const done = new Set<Call>();
    return (isLate) => {
      if (!isLate || !linker.imports.external.some(({ specifier }) => /^(?:node:)?vm$/.test(specifier))) return false;
      const isRun = ({ apis }: Call): boolean => apis.some(({ module, name }) => module === 'vm' && RUNS.test(name));
      const runs = linker.calls.all.filter((call) => !done.has(call) && isRun(call));
      for (const call of runs) {
        done.add(call);
        linkScript(linker, call);
      }
      return runs.length > 0;
    };
  },
};

function linkScript(linker: Linker, call: Call): void {
  const compiled = call.receiver?.tokens.find((token) => token instanceof LibraryToken && token.call);
  const [code, context] = compiled instanceof LibraryToken ? [compiled.call?.args[0], call.args[0]] : call.args;
  const folder = new Folder();
  const timeouts = folder.fields(call.args.at(-1), 'timeout').map(({ value }) => folder.number(value) ?? 0);
  if (call.args.at(-1) !== context && timeouts.some((ms) => ms < LONG_TIMEOUT_MS)) return;
  for (const text of folder.texts(code)) {
    const script = context && !text.includes(UNKNOWN_TEXT) ? linker.project.modules.embeddedIn(call, text) : undefined;
    if (!script || !context) continue;
    const invocation = invocationOf({ call, args: [], timing: 'now' }, new Frame(script, 0));
    linker.imports.contexts.set(script, context);
    linker.open(invocation.callee);
  }
}
