import Module, { type LoadFnOutput } from 'node:module';
import { fileURLToPath } from 'node:url';
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { apply, replace } from '../patch.js';
import { readShiftsFrom, type Shift } from '../stacks/columns.js';
import { withBudget } from './clock.js';
import { shiftsInEvaluated } from './evaluated.js';
import { instrumentLoaded, type PostedShifts } from './loader-hooks.js';
import { instrumentModule } from './module-source.js';

type NextLoad = (url: string, context: object) => LoadFnOutput;

/** What Node 22 adds to `node:module`. */
const newer = Module as {
  registerHooks?: (hooks: { load(url: string, context: object, next: NextLoad): LoadFnOutput }) => void;
};

/** By the name that stack frames give the module: a path for CommonJS, a URL otherwise. */
const shiftsByFile = new Map<string, Shift[]>();
let fromHooksThread: MessagePort | undefined;

/** Puts checks into every module that is loaded from now on. */
export function instrumentModules(): void {
  readShiftsFrom({ inFile: shiftsInFile, inEvaluated: shiftsInEvaluated });

  // Not a load hook: transpilers such as ts-node hand their output straight to _compile.
  replace(Module.prototype, '_compile', (compile) => {
    return function (this: Module, source: string, file: string, ...rest) {
      // A module that failed half way would be loaded, and fail, again at every request that needs it.
      return withBudget(Infinity, () => {
        const instrumented = instrumentModule(source, rest[0]);
        if (instrumented) keepShifts([file, instrumented.shifts]);
        return apply(compile, this, [instrumented?.code ?? source, file, ...rest]);
      });
    };
  });

  if (newer.registerHooks) {
    newer.registerHooks({
      load: (url, context, next) => instrumentLoaded(url, next(url, context), keepShifts),
    });
  } else {
    const { port1, port2 } = new MessageChannel();
    fromHooksThread = port1;
    Module.register('./loader-hooks.js', import.meta.url, { data: port2, transferList: [port2] });
  }
}

function keepShifts([file, shifts]: PostedShifts): void {
  shiftsByFile.set(file, shifts);
}

function shiftsInFile(file: string): Shift[] | undefined {
  for (let letter; (letter = fromHooksThread && receiveMessageOnPort(fromHooksThread));) {
    keepShifts(letter.message as PostedShifts);
  }
  // An ES module that is required is compiled under its path, and runs under its URL.
  return shiftsByFile.get(file) ?? (file.startsWith('file:') ? shiftsByFile.get(fileURLToPath(file)) : undefined);
}
