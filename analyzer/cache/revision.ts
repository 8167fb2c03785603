import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { checksum } from '../digest.js';

const require = createRequire(import.meta.url);
const CODE = /(?<!\.d)\.[jt]s$/;

const known = new Map<string, string>();

/** Changes with the product's code in those folders, with those dependencies, and with Node. No one has to raise it. */
export function revisionOf(folders: string[], dependencies: string[]): string {
  const code = folders.map((folder) => {
    if (!known.has(folder)) known.set(folder, checksumOfCode(join(import.meta.dirname, '../..', folder)));
    return known.get(folder);
  });
  const versions = dependencies.map((name) => (require(`${name}/package.json`) as { version: string }).version);
  return [process.version, ...versions, ...code].join();
}

function checksumOfCode(folder: string): string {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => CODE.test(name));
  return checksum(Buffer.concat(names.sort().map((name) => readFileSync(join(folder, name)))));
}
