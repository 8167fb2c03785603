/** Other people's packages that benchmarks need, kept in the temporary folder and out of package.json. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { download } from '../corpus/packages/registry.js';
import { unpackTarball } from '../corpus/packages/tarball.js';

interface Pinned {
  name: string;
  version: string;
}

/** Installs the packages into `home`, without their scripts, and gives the `require` that finds them. */
export function installed(packages: Pinned[], home: string): NodeJS.Require {
  const isThere = ({ name, version }: Pinned): boolean => {
    const manifest = join(home, 'node_modules', name, 'package.json');
    return existsSync(manifest) && (JSON.parse(readFileSync(manifest, 'utf8')) as Pinned).version === version;
  };
  if (!packages.every(isThere)) {
    mkdirSync(home, { recursive: true });
    const specs = packages.map(({ name, version }) => `${name}@${version}`);
    execFileSync('npm', ['install', '--prefix', home, '--ignore-scripts', ...specs], { stdio: ['ignore', 2, 2] });
  }
  return createRequire(join(home, 'package.json'));
}

/** The folder of `name@version` in the store, fetched the first time. Nothing in it is installed or run. */
export async function unpacked(spec: string, store = join(tmpdir(), 'ehp-packages')): Promise<string> {
  const folder = join(store, spec.replaceAll('/', '+'));
  if (existsSync(folder)) return folder;
  mkdirSync(store, { recursive: true });
  const partial = mkdtempSync(join(store, 'partial-'));
  try {
    const { file } = await download(spec, process.cwd(), partial);
    const files = join(partial, 'files');
    mkdirSync(files);
    await unpackTarball(file, files, spec);
    renameSync(files, folder);
  } finally {
    rmSync(partial, { recursive: true });
  }
  return folder;
}
