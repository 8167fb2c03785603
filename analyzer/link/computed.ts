/** Imports and method calls whose names are computed, as far as folding strings can tell them. */
import { dirname, resolve } from 'node:path';
import { UNKNOWN_TEXT } from '../fold/constant.js';
import { Folder } from '../fold/folder.js';
import { ELEMENT } from '../ir.js';
import { fileURLToPath } from 'node:url';
import { isForBrowsers } from '../project/browser-code.js';
import type { Call } from './graph.js';
import type { Linker } from './linker.js';
import { ObjectToken } from './tokens.js';
import type { Token } from './tokens.js';

const MAX_METHODS = 40;

export const isComputedImport = ({ name, receiver, args }: Call): boolean =>
  (name === 'require' || name === 'import') && !receiver && args.length > 0;

/** `require(path.join(__dirname, 'routes', file))` loads every file under `routes`. */
export function importComputed({ heap, imports, project, unit }: Linker, call: Call): void {
  const importer = call.frame.module.path;
  for (const text of new Folder().texts(call.args[0])) {
    const specifier = text.startsWith('file:///') ? decodeURI(fileURLToPath(text)) : text;
    if (!specifier.includes(UNKNOWN_TEXT)) {
      imports.wire(call.result, specifier, false);
      continue;
    }
    // `require(binary.find(…))`, or a path with the platform's name in it.
    if (specifier.endsWith('.node') || (specifier === UNKNOWN_TEXT && imports.addons.isDeclaredAround(importer)))
      heap.add(call.result, imports.addons.module(importer));
    // An unknown start is most likely the working folder.
    const fromTheTop = specifier.startsWith(UNKNOWN_TEXT);
    const pattern = fromTheTop ? specifier : resolve(dirname(importer), specifier);
    if (!/\w/.test(pattern.replace(/\.[cm]?[jt]s$/, '')) || !/^[./\\]|^\w:/.test(fromTheTop ? '.' : specifier))
      continue;
    const matches = matcherFor(pattern);
    const stems = (file: string): string[] => [
      file,
      file.replace(/(?:[/\\]index)?\.\w+$/, ''),
      file.replace(/ts$/, 'js'),
    ];
    for (const file of project.installed.filesAround(importer) ?? unit.files)
      if (
        file !== importer &&
        !/[.-]min\.js$/.test(file) &&
        stems(file).some(matches) &&
        !/\.(?:test|spec)\./.test(file)
      )
        if (!isForBrowsers(project.modules.load(file)))
          imports.wireFile(call.result, project.resolver.runnable(file) ?? file, false);
  }
}

/** `this['on' + type](…)` calls the methods whose names fit, and `handlers[name](…)` any of the table's. */
export function callComputedMethod({ heap }: Linker, { callee, frame }: Call): void {
  const made = callee.instruction;
  if (made?.op !== 'load' || made.index === undefined) return;
  const index = frame.node(made.index);
  let texts: string[] | undefined;
  heap.watch(frame.node(made.object), (token) => {
    const isInstance = token instanceof ObjectToken && token.kind === 'instance';
    const isNamed = isInstance || (token instanceof ObjectToken && token.kind === 'object');
    if (isNamed)
      texts ??= new Folder().constants(index).map((name) => (typeof name === 'string' ? name : UNKNOWN_TEXT));
    const isOpen = !isNamed || !texts || texts.includes(UNKNOWN_TEXT);
    if (isOpen) heap.flow(heap.lookUp(token, ELEMENT), callee);
    if (isOpen && !isInstance) return;
    const patterns = texts?.map(matcherFor) ?? [];
    const names = [...inheritedNames(token, new Set(token.fields.keys()))].filter(
      (name) => name === ELEMENT || patterns.some((matches) => matches(name)),
    );
    for (const name of names.length <= MAX_METHODS ? names : [])
      heap.flow(name === ELEMENT ? (token.fields.get(name) ?? callee) : heap.lookUp(token, name), callee);
  });
}

function inheritedNames(token: Token, names = new Set<string>(), seen = new Set<Token>()): Set<string> {
  for (const parent of token.parents?.tokens ?? []) {
    if (seen.has(parent)) continue;
    seen.add(parent);
    for (const { key } of parent.stores) if (key !== 'constructor') names.add(key);
    inheritedNames(parent, names, seen);
  }
  return names;
}

/** Tests for the known parts in order, with anything in between. */
function matcherFor(pattern: string): (text: string) => boolean {
  const [first = '', ...parts] = pattern.split(UNKNOWN_TEXT);
  const last = parts.pop();
  return (text) => {
    if (last === undefined || !text.startsWith(first)) return text === first;
    let offset = first.length;
    for (const part of parts) {
      offset = text.indexOf(part, offset);
      if (offset < 0) return false;
      offset += part.length;
    }
    return text.endsWith(last) && text.length - last.length >= offset;
  };
}
