import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { checksum } from '../digest.js';
import { memoized } from '../memoized.js';
import { isFile } from '../project/disk.js';

const require = createRequire(import.meta.url);
const CODE = /(?<!\.d)\.[jt]s$/;

/** Changes with the product's code in those folders, with its dependencies, and with Node. No one has to raise it. */
export function revisionOf(...folders: string[]): string {
  return [process.version, (versions ??= installedVersions()), ...folders.map(checksumOfCode)].join();
}

let versions: string | undefined;

function installedVersions(): string {
  const { dependencies } = require('ehp-scan/package.json') as { dependencies: Record<string, string> };
  const versionOf = (name: string): string | undefined => {
    // A package's `exports` may hide its manifest from `require`.
    const manifest = require.resolve
      .paths(name)
      ?.map((folder) => join(folder, name, 'package.json'))
      .find(isFile);
    return manifest && (require(manifest) as { version: string }).version;
  };
  return Object.keys(dependencies).map(versionOf).join();
}

const checksumOfCode = memoized((name: string): string => {
  const folder = join(import.meta.dirname, '../..', name);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => CODE.test(file));
  return checksum(Buffer.concat(files.sort().map((file) => readFileSync(join(folder, file)))));
});
