// Writes ehp-scan.vsix, or the file that is named: the bundled extension, and beside it the built server as it is.
// The server keeps all of dist, because it starts threads and processes from those files and checksums them.
import { execSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';

const here = import.meta.dirname;
const root = join(here, '..');
const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** For the database and the registry, which an editor never reaches. They are large, and one is native. */
const NOT_NEEDED = ['libsql', 'pacote', '@npmcli/config', 'make-fetch-happen'];
const NEVER_LOADED =
  /\.(?:d\.[cm]?ts|map|tsbuildinfo|bytecode)$|^dist\/benchmarks$|typescript\/lib\/(?!typescript\.js$)/;

/** Without optional packages, so that one file serves every platform: recheck then runs its JavaScript build. */
function dependencies() {
  const direct = `:root > .prod:not(${NOT_NEEDED.map((name) => `#${name}`).join(', ')})`;
  const listed = execSync(`npm query "${direct}, ${direct} *:not(.optional)"`, { cwd: root, maxBuffer: 2 ** 28 });
  return JSON.parse(listed).map(({ location }) => location);
}

function copyServer(to) {
  for (const part of ['package.json', 'LICENSE', 'dist', ...dependencies()]) {
    const isWanted = (path) =>
      path !== join(root, part, 'node_modules') && !NEVER_LOADED.test(relative(root, path).replaceAll(sep, '/'));
    cpSync(join(root, part), join(to, part), { recursive: true, dereference: true, filter: isWanted });
  }
}

const stage = mkdtempSync(join(tmpdir(), 'ehp-scan-vsix-'));
try {
  const manifest = { ...manifestIn(here), version: manifestIn(root).version, devDependencies: undefined };
  writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...manifest, files: ['*', 'server/**'] }, null, 2));
  cpSync(join(here, 'README.md'), join(stage, 'README.md'));
  cpSync(join(root, 'LICENSE'), join(stage, 'LICENSE'));
  copyServer(join(stage, 'server'));
  await build({
    entryPoints: [join(here, 'src/extension.ts')],
    outfile: join(stage, manifest.main),
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
  });
  const packagePath = resolve(process.argv[2] ?? join(root, 'ehp-scan.vsix'));
  await createVSIX({ cwd: stage, packagePath, dependencies: false, allowMissingRepository: true });
} finally {
  rmSync(stage, { recursive: true, force: true });
}
