// What is remembered of each module that has been given checks.
import { realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { installedPackageOf, type LoadedScript } from './module-source.js';

/** A program that is itself installed under `node_modules` is no library. */
export const OWN_PACKAGE = installedPackageOf(entryFile());

const byFile = new Map<string, LoadedScript>();
const fromHooksThread: MessagePort[] = [];

export function keepScript(script: LoadedScript): void {
  byFile.set(script.file, script);
}

export function receiveScriptsOn(port: MessagePort): void {
  fromHooksThread.push(port);
}

/** By the name that a stack frame gives it: a path or a URL. */
export function scriptNamed(name: string): LoadedScript | undefined {
  receiveScripts();
  return byFile.get(name) ?? (name.startsWith('file:') ? byFile.get(fileURLToPath(name)) : undefined);
}

export function ownSources(): string[] {
  receiveScripts();
  return [...byFile.values()].flatMap(({ ownSource }) => ownSource ?? []);
}

function receiveScripts(): void {
  for (const port of fromHooksThread) {
    for (let letter; (letter = receiveMessageOnPort(port));) keepScript(letter.message as LoadedScript);
  }
}

function entryFile(): string {
  const [, named = ''] = process.argv;
  try {
    return realpathSync(named);
  } catch {
    // Named without its extension.
    return named;
  }
}
