/** Where native add-ons are. */
import { dirname } from 'node:path';
import type { Resolver } from './resolver.js';

/** Packages whose function finds and loads the add-on of the package that calls it. */
const LOADERS =
  /^(?:bindings|node-gyp-build(?:-\w+)*|pkg-prebuilds(?:\/bindings)?|require-addon|@node-rs\/helper|@neon-rs\/load)$/;

export const isAddonLoader = (specifier: string): boolean => LOADERS.test(specifier);

/** The folder of the package whose native code the file is, or loads. */
export const addonFolderOf = (resolver: Resolver, path: string): string =>
  resolver.packageFolderOf(dirname(path)) ?? dirname(path).replace(/[/\\]build(?:[/\\]\w+)?$/, '');

/** Whether its manifest says that the package around the file builds or downloads an add-on. */
export function declaresAddon(resolver: Resolver, path: string): boolean {
  const folder = resolver.packageFolderOf(dirname(path));
  const { gypfile, binary, napi } = (folder && resolver.manifestIn(folder)) || {};
  return Boolean(gypfile ?? binary ?? napi);
}
