import { basename, dirname } from 'node:path';
import { InputError } from '../errors.js';
import { isFolder, isWithin, kindOf, realPath, upwardsFrom } from './disk.js';
import { SOURCE_FILE } from './file-names.js';

export function checkedTarget(path: string): string {
  const kind = kindOf(path);
  if (!kind) throw new InputError(`${path} does not exist`);
  if (kind === 'other') throw new InputError(`${path} is neither a folder nor a regular file`);
  if (kind === 'file' && !SOURCE_FILE.test(path) && basename(path).includes('.'))
    throw new InputError(`${path} is not a JavaScript or TypeScript file`);
  return realPath(path);
}

export function commonFolder(paths: string[]): string {
  const [first = '.'] = paths;
  const folders = [...upwardsFrom(isFolder(first) ? first : dirname(first))];
  return folders.find((folder) => paths.every((path) => isWithin(folder, path))) ?? folders.at(-1) ?? first;
}
