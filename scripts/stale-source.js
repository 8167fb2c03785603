import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..');
export const SOURCE_FOLDERS = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')).include;

export const modified = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** A source file that has changed since the last build, which wrote the bundle afresh. */
export function staleSource() {
  const built = modified('dist/bundle/main.js');
  return SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  ).find((file) => /\.c?ts$|stand-ins.*\.js$/.test(file) && modified(file) > built);
}
