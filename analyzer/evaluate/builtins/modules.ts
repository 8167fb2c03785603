/** `require` and `import()` with computed names, and scripts in strings. */
import { dirname, resolve } from 'node:path';
import { OWN_EXPORTS } from '../../ir.js';
import { declaresAddon } from '../../project/addons.js';
import { isForBrowsers } from '../../project/browser-code.js';
import { usable } from '../choices.js';
import { Module } from '../code.js';
import { matcherFor } from '../computed.js';
import { bestKnown, fieldAt, libraryValue, numberOf, textsOf } from '../constants.js';
import { define } from '../fields.js';
import { DECLINED } from '../machine.js';
import type { Hook, Hooks, Machine } from '../machine.js';
import { HOLE, INERT, isInput, membersOf } from '../values.js';
import type { Obj, Value } from '../values.js';
import { pathIn } from './constants.js';

/** A script with a shorter time limit is how people run risky work safely. */
const LONG_TIMEOUT_MS = 1000;

/** Stands for the folder that a package is installed in, which is none of the project's own. */
const INSTALLED = `${HOLE}/node_modules/`;

const requires = new WeakMap<Module, Obj>();

export function requireFrom(m: Machine, module: Module): Obj {
  let made = requires.get(module);
  if (!made) {
    const specifiers = (value: Value): string[] => bestKnown(membersOf(usable(value)).map((one) => pathIn(m, one)));
    made = m.atStartUp(() => {
      const require = m.native((_, { args: [name] }) =>
        m.join(...specifiers(name).flatMap((specifier) => importAny(m, specifier, module))),
      );
      const locate = (specifier: string): Value =>
        m.project.resolver.ownFile(specifier, module.source.path) ??
        m.text(/^[\w@]/.test(specifier) ? INSTALLED + specifier : specifier);
      define(
        m,
        require,
        'resolve',
        m.native((_, { args: [name] }) => m.join(...specifiers(name).map(locate))),
      );
      return Object.assign(require, { proto: m.unknown(INERT) });
    });
    requires.set(module, made);
  }
  return made;
}

/** `require(path.join(__dirname, 'routes', file))` may load every file under `routes`. */
function importAny(m: Machine, specifier: string, from: Module): Value[] {
  const { loader, project, unit } = m;
  const importer = from.source.path;
  if (specifier.startsWith(INSTALLED)) return importAny(m, specifier.slice(INSTALLED.length), from);
  if (!specifier.includes(HOLE)) return [loader.import(specifier, from)];
  // `require(binary.find(…))`, or a path with the platform's name in it.
  if (specifier.endsWith('.node') || (specifier === HOLE && declaresAddon(project.resolver, importer)))
    return [loader.addon(importer, '')];
  const fromTheTop = specifier.startsWith(HOLE);
  const pattern = fromTheTop ? specifier : resolve(dirname(importer), specifier);
  if (
    !/\w/.test(pattern.replace(unit.folder, '').replace(/\.[cm]?[jt]s$/, '')) ||
    !(fromTheTop || /^[./\\]|^\w:/.test(specifier))
  )
    return [m.unknown()];
  const matches = matcherFor(pattern);
  const stems = (file: string): string[] => [
    file,
    file.replace(/(?:[/\\]index)?\.\w+$/, ''),
    file.replace(/ts$/, 'js'),
  ];
  const files = (project.installed.filesAround(importer) ?? unit.files).filter(
    (file) =>
      file !== importer &&
      !/[.-]min\.js$|\.(?:test|spec)\./.test(file) &&
      stems(file).some(matches) &&
      !isForBrowsers(project.modules.load(file)),
  );
  const found = files.map((file) => loader.importFile(project.resolver.runnable(file) ?? file, from));
  return found.length > 0 ? found.map((one) => (one instanceof Module ? loader.exportsOf(one) : one)) : [m.unknown()];
}

/** A fixed script is code like any other, whose globals are the fields of its context object. */
const runScript: Hook = (m, { receiver, args, site }) => {
  const compiled = libraryValue(receiver)?.call;
  const [code, context] = compiled ? [compiled.args[0], args[0]] : args;
  const timeout = args.at(-1) === context ? undefined : fieldAt(args.at(-1), 'timeout');
  if (isInput(code) || context === undefined || (timeout !== undefined && (numberOf(timeout) ?? 0) < LONG_TIMEOUT_MS))
    return DECLINED;
  for (const text of textsOf(code).filter((one) => !one.includes(HOLE))) {
    const script = new Module(m.project.modules.embeddedIn(site, text));
    script.record = script.exports = m.object();
    define(m, script.record, OWN_EXPORTS, script.exports);
    script.context = context;
    const { guard } = m.heap;
    m.seen.hasTimeLimit ||= timeout !== undefined;
    if (timeout !== undefined) m.heap.guard = { kind: 'context', parent: guard, timeoutMs: numberOf(timeout) };
    m.loader.runTopLevel(script);
    m.heap.guard = guard;
  }
  return DECLINED;
};

export const MODULES: Hooks = {
  'module:createRequire': (m) => requireFrom(m, m.frame.code.module),
  'vm:{,Script().}{runInContext,runInNewContext}': runScript,
};
