/** A package's OpenAPI documents. Libraries that route by one find each handler by the id of its operation. */
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { isWithin, upwardsFrom } from './disk.js';
import type { Files } from './snapshot.js';
import type { Package } from './survey.js';

// Most scans never need to read YAML.
const require = createRequire(import.meta.url);

export interface Operation {
  method: string;
  path: string;
}

const DOCUMENT = /(?:openapi|swagger|^api)[\w.-]*\.(?:ya?ml|json)$/i;
const METHOD = /^(?:get|put|post|delete|options|head|patch)$/;
/** `operationId`, or a library's own `x-…-operation-id`. */
const ID = /operation-?id$/i;

const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value !== null ? Object.entries(value) : [];
const fieldOf = (value: unknown, name: string): unknown => entriesOf(value).find(([key]) => key === name)?.[1];

/** The operations by id, of the documents that lie beside the package's source or in a folder next to it. */
export function operationsOf({ folder, files: sources }: Package, files: Files): Map<string, Operation[]> {
  const within = (parent: string, isWanted: (name: string, kind: string) => boolean): string[] =>
    orNothing(() => files.list(parent))?.flatMap(([name, kind]) => (isWanted(name, kind) ? join(parent, name) : [])) ??
    [];
  const homes = [...new Set(sources.map(dirname))].flatMap((home) => [...upwardsFrom(home)]);
  const beside = within(folder, (name, kind) => kind === 'folder' && !/^(?:\.|node_modules$)/.test(name));
  const folders = new Set([...homes.filter((home) => isWithin(folder, home)), ...beside]);
  const operations = new Map<string, Operation[]>();
  for (const path of [...folders].flatMap((one) => within(one, (name, kind) => kind === 'file' && DOCUMENT.test(name))))
    for (const [id, operation] of operationsIn(
      orNothing(() => (require('js-yaml') as typeof import('js-yaml')).load(files.text(path))),
    ))
      operations.set(id, [...(operations.get(id) ?? []), operation]);
  return operations;
}

/** What cannot be read names no route, and its handlers are served without a name. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function* operationsIn(document: unknown): Generator<[string, Operation]> {
  const base = fieldOf(document, 'basePath') ?? fieldOf(fieldOf(fieldOf(document, 'servers'), '0'), 'url');
  const prefix =
    typeof base === 'string' ? base.replace(/^(?:[^/]*\/\/[^/]*|\{\w+\})/, '').replace(/\{\w+\}/g, '*') : '';
  for (const [path, methods] of entriesOf(fieldOf(document, 'paths')))
    for (const [method, fields] of entriesOf(methods).filter(([name]) => METHOD.test(name)))
      for (const id of new Set(entriesOf(fields).flatMap(([key, value]) => (ID.test(key) ? [value] : []))))
        if (typeof id === 'string')
          yield [id, { method: method.toUpperCase(), path: prefix + path.replace(/\{(\w+)\}/g, ':$1') }];
}
