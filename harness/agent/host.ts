// Stands in for a library's user: loads one module, then makes the calls that the prober sends, or serves its handlers.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import type { Launch } from '../plan.js';
import { serveHandlers } from './handlers.js';
import { messageOf, orders, tell } from './log.js';
import { CALLBACK, INSTANCE, LISTENER, type Move } from './protocol.js';
import { armTripwire, trip } from './tripwire.js';

/** A promise may be waiting for something that will never come. */
const PATIENCE_MS = 100;

const nothing = (): void => undefined;
const STAND_INS = new Map<unknown, unknown>([
  [CALLBACK, nothing],
  [LISTENER, new Proxy({}, { get: () => nothing })],
]);

const launch = JSON.parse(process.argv.splice(2)[0] ?? '') as Extract<Launch, { kind: 'handlers' | 'library' }>;
const exported = await load(launch.file);
const { exit } = process;
let maker: (() => unknown) | undefined;

process.on('uncaughtException', (error) => tell({ type: 'threw', message: messageOf(error) }));
process.on('disconnect', () => exit());
process.on('message', ({ id, moves }: { id: number; moves: Move[] }) => {
  armTripwire();
  void answerTo(moves).then((answer) => process.send?.({ id, answer }));
});
if (launch.kind === 'handlers') await serveHandlers(exported, launch.factories);
armTripwire();
setImmediate(() => tell({ type: 'ready' }));

async function load(file: string): Promise<unknown> {
  const loaded = (await import(pathToFileURL(file).href)) as object;
  // Of a CommonJS module, `import` finds only the names that it can read without running it.
  return createRequire(file).cache[file]?.exports ?? loaded;
}

async function answerTo(moves: Move[]): Promise<string> {
  let holder: unknown;
  let value = exported;
  maker = undefined;
  try {
    for (const move of moves) {
      if ('get' in move) [holder, value] = [value, member(value, move.get)];
      else [holder, value] = [undefined, invoke(value, holder, move)];
      if (types.isPromise(value))
        value = await Promise.race([value, new Promise((done) => setTimeout(done, PATIENCE_MS))]);
    }
    return 'returned';
  } catch (error) {
    return `threw ${messageOf(error)}`;
  }
}

/** The scan names a default export as the module itself, and any element of a list as `[]`. */
function member(owner: unknown, name: string): unknown {
  const fields = owner as Record<string, unknown> & { default?: Record<string, unknown> };
  if (name === '[]') return Object.values(fields)[0];
  return fields[name] ?? fields.default?.[name] ?? (name === 'default' ? owner : undefined);
}

function invoke(value: unknown, holder: unknown, { invoke: how, args }: Extract<Move, { args: unknown[] }>): unknown {
  const callee = (typeof value === 'function' ? value : member(value, 'default')) as () => unknown;
  if (typeof callee !== 'function') throw new TypeError('the export is not a function');
  // An exported regex may be assembled as the code runs, and so have a pattern that the scan did not foresee.
  if (orders.culprit === 'regex' && types.isRegExp(holder)) trip();
  const kind = (how === 'new' ? callee : Object(holder).constructor) as typeof callee;
  if (kind !== Object && kind !== Function) maker ??= kind;
  const revived = (arg: unknown): unknown => {
    const own = (arg as Record<string, unknown[]> | undefined)?.[INSTANCE];
    return own && maker ? Reflect.construct(maker, own.map(revived)) : (STAND_INS.get(arg) ?? arg);
  };
  const given = args.map(revived);
  return how === 'new' ? Reflect.construct(callee, given) : Reflect.apply(callee, holder, given);
}
