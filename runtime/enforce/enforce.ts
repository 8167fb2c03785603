import { runInThisContext } from 'node:vm';
import { prepareRecovery, recoverFrom } from '../recovery/recovery.js';
import { isStartingUp } from '../recovery/start-up.js';
import { board } from '../watch/loop.js';
import { enforceOnPool } from '../watch/pool.js';
import { check, startClock, untimed } from './clock.js';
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

export { admit } from '../recovery/recovery.js';
export { withBudget } from './clock.js';

/** Must run before the watching wrappers go on: they make the task that these wrappers refuse or abandon. */
export function enforce(): void {
  declareHelpers();
  startClock();
  enforceOnPool({
    isStartingUp: (stack) => untimed(() => isStartingUp(stack)),
    recoverFrom: (timeout) => untimed(() => recoverFrom(timeout)),
  });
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

/** Must run after them, so that it sees each call as the program made it. */
export function watchEffects(): void {
  prepareRecovery(untimed);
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
