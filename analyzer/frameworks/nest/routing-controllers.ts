/** Which of routing-controllers' servers have a controller, and so which prefixes its routes get. */
import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { fieldAt, singlesIn } from '../../evaluate/constants.js';
import type { Machine } from '../../evaluate/machine.js';
import { Obj } from '../../evaluate/values.js';
import type { LibraryCall, Single } from '../../evaluate/values.js';
import { pathsOf } from './modules.js';

/** `servers` are the calls that make them. One that lists no controllers has them all. */
export function routePrefixesOf({ unit }: Machine, servers: readonly LibraryCall[], controller: Obj): string[] {
  const { path } = controller.site.module;
  const namesIt = (entry: Single): boolean =>
    typeof entry === 'string'
      ? [path, path.replace(/\.ts$/, '.js')].some((file) => picomatch.isMatch(file, resolve(unit.folder, entry)))
      : entry === controller;
  const all = servers.map(({ args }) => ({
    listed: singlesIn([fieldAt(args.at(-1), 'controllers')]),
    prefix: pathsOf(fieldAt(args.at(-1), 'routePrefix'))[0] ?? '',
  }));
  const sure = all.filter(({ listed }) => listed.length === 0 || listed.some(namesIt));
  // A pattern may name the files of a build, or be only partly known.
  const possible = all.filter(({ listed }) => listed.some((entry) => !(entry instanceof Obj)));
  const hosts = [sure, possible].find(({ length }) => length > 0) ?? all.slice(0, 1);
  return [...new Set(hosts.map(({ prefix }) => prefix))];
}
