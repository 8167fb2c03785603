import Module, { type LoadFnOutput } from 'node:module';
import { MessageChannel } from 'node:worker_threads';
import { apply, replace, wrap } from '../patch.js';
import { readShiftsFrom } from '../stacks/columns.js';
import { withBudget } from './clock.js';
import { shiftsInEvaluated } from './evaluated.js';
import { goesRoundCompile, instrumentLoaded, type HooksData } from './loader-hooks.js';
import { instrumentModule } from './module-source.js';
import { keepScript, OWN_PACKAGE, receiveScriptsOn, scriptNamed } from './scripts.js';

type NextLoad = (url: string, context: object) => LoadFnOutput;
type RegisterHooks = (hooks: { load(url: string, context: object, next: NextLoad): LoadFnOutput }) => Registered;

interface Registered {
  deregister(): void;
}

const { register } = Module;
const { registerHooks } = Module as { registerHooks?: RegisterHooks };

/**
 * By major version, the first release in which a `registerHooks` hook can pass CommonJS on unharmed. Before it, such a
 * module loses `require.cache` and its checks, and fails to load beside a hook of the other kind.
 */
const SOUND_FROM: Record<string, string> = { 22: '22.22.3', 23: '24', 24: '24.11.1', 25: '25.1.0' };

const latest = new Int32Array(new SharedArrayBuffer(4));
let onThisThread: Registered | undefined;

/** Puts checks into every module that is loaded from now on. */
export function instrumentModules(): void {
  readShiftsFrom({ inFile: (name) => scriptNamed(name)?.shifts, inEvaluated: shiftsInEvaluated });

  // Not a load hook: transpilers such as ts-node hand their output straight to _compile.
  replace(Module.prototype, '_compile', (compile) => {
    return function (this: Module, source: string, file: string, ...rest) {
      // A module that failed half way would be loaded, and fail, again at every request that needs it.
      return withBudget(Infinity, () => {
        const instrumented = instrumentModule(source, file, rest[0], OWN_PACKAGE);
        if (instrumented) keepScript(instrumented.script);
        return apply(compile, this, [instrumented?.code ?? source, file, ...rest]);
      });
    };
  });

  if (hasSoundHooks()) hookThisThread();
  else hookOtherThread();

  // The latest hook has the last word, and the checks belong in what a transpiler puts out.
  wrap(Module, 'register', (original, receiver, args) => {
    apply(original, receiver, args);
    if (!onThisThread) hookOtherThread();
  });
  wrap(Module, 'registerHooks', (original, receiver, args) => {
    const registered: unknown = apply(original, receiver, args);
    if (onThisThread || (args[0] as { load?: unknown }).load) hookThisThread();
    return registered;
  });
}

function hasSoundHooks(): boolean {
  const { node } = process.versions;
  const first = SOUND_FROM[Number.parseInt(node)] ?? '0';
  const [own, wanted] = [node, first].map((version) => version.split('.').map(Number)) as [number[], number[]];
  const difference = wanted.map((part, index) => (own[index] ?? 0) - part).find((part) => part !== 0) ?? 0;
  return registerHooks !== undefined && difference >= 0;
}

function hookThisThread(): void {
  Atomics.add(latest, 0, 1);
  onThisThread?.deregister();
  onThisThread = registerHooks?.({
    load(url, context, next) {
      const loaded = next(url, context);
      return goesRoundCompile(loaded) ? instrumentLoaded(url, loaded, OWN_PACKAGE, keepScript) : loaded;
    },
  });
}

function hookOtherThread(): void {
  const { port1, port2: port } = new MessageChannel();
  receiveScriptsOn(port1);
  const generation = Atomics.add(latest, 0, 1) + 1;
  const data: HooksData = { port, generation, latest, ownPackage: OWN_PACKAGE };
  register(`./loader-hooks.js?${generation}`, import.meta.url, { data, transferList: [port] });
}
