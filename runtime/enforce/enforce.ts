import { runInThisContext } from 'node:vm';
import { surviveTimeouts } from '../uncaught.js';
import { board } from '../watch/loop.js';
import { check, startClock } from './clock.js';
import { guardCrypto } from './crypto.js';
import { guardDns } from './dns.js';
import { instrumentCompile, instrumentEval, limitVmScripts, restoreFunctionText } from './evaluated.js';
import { guardAsyncFiles } from './files-async.js';
import { guardSyncFiles } from './files-sync.js';
import { guardJson } from './json.js';
import { instrumentModules } from './loader.js';
import { execReceiver, guardRegexes, keyedReceiver } from './regex.js';
import { guardSorts } from './sort.js';
import { limitWaits } from './waits.js';
import { guardZlib } from './zlib.js';

export { withBudget } from './clock.js';

/** Must run before the watching wrappers go on: they make the task that these wrappers refuse or abandon. */
export function enforce(): void {
  declareHelpers();
  startClock();
  surviveTimeouts();
  guardRegexes();
  guardJson();
  guardSorts();
  guardCrypto();
  guardZlib();
  guardDns();
  guardSyncFiles();
  guardAsyncFiles();
  limitWaits();
  limitVmScripts();
  restoreFunctionText();
  instrumentModules();
}

/** The names that insertions.ts writes. As constants of the global scope V8 inlines them, and no code can list them. */
function declareHelpers(): void {
  const helpers = {
    __ehpFlag: board.flag,
    __ehpCheck: check,
    __ehpExec: execReceiver,
    __ehpKeyed: keyedReceiver,
    __ehpEval: instrumentEval,
    __ehpCompile: instrumentCompile,
  };
  Reflect.set(globalThis, '__ehpHelpers', helpers);
  runInThisContext(
    `const { ${Object.keys(helpers).join(', ')} } = __ehpHelpers;
     const __ehp = () => { if (__ehpFlag[0] !== 0) __ehpCheck(); };`,
    import.meta.url,
  );
  Reflect.deleteProperty(globalThis, '__ehpHelpers');
}
