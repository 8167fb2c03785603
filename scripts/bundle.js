// Joins the command's modules into a few files in dist/bundle, since Node spends longer on finding and linking 500
// modules than on running them. What the source imports lazily stays lazy. The library is not bundled.
import { readFile, rm } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'esbuild';

const DIST = join(import.meta.dirname, '../dist');
const BUNDLE = join(DIST, 'bundle');

/** The command, and the threads and processes that load the analyzer, each by its name in the bundle. */
const ENTRIES = new Map([
  [join(DIST, 'cli/main.js'), 'main'],
  [join(DIST, 'scheduler/thread.js'), 'scan-thread'],
  [join(DIST, 'live/thread.js'), 'live-thread'],
  [join(DIST, 'api/corpus-child.js'), 'corpus-child'],
]);

const fromBundle = (path) => relative(BUNDLE, path).replaceAll(sep, '/');
const urlOf = (path) => `new URL(${JSON.stringify(path)}, import.meta.url)`;

/** A module finds the files beside it as if it had not moved, and an entry of the bundle in the bundle. */
function relocate(source, file) {
  return source.replace(/new URL\('(\.[^']*)', import\.meta\.url\)|import\.meta\.(url|dirname)/g, (_, named, field) => {
    if (field === 'url') return `${urlOf(fromBundle(file))}.href`;
    if (field === 'dirname')
      return `process.getBuiltinModule('path').join(import.meta.dirname, '${fromBundle(dirname(file))}')`;
    const path = join(dirname(file), named);
    return urlOf(ENTRIES.has(path) ? `./${ENTRIES.get(path)}.js` : fromBundle(path) + (named.endsWith('/') ? '/' : ''));
  });
}

const inPlace = {
  name: 'in-place',
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /\.js$/ }, async ({ path }) => ({ contents: relocate(await readFile(path, 'utf8'), path) }));
    // The runtime patches Node, and tells its own frames by their folder.
    onResolve({ filter: /^(\.\.\/)+runtime\// }, ({ path, resolveDir }) => ({
      path: fromBundle(join(resolveDir, path)),
      external: true,
    }));
  },
};

await rm(BUNDLE, { recursive: true, force: true });
await build({
  entryPoints: [...ENTRIES].map(([file, name]) => ({ in: file, out: name })),
  outdir: BUNDLE,
  absWorkingDir: DIST,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  plugins: [inPlace],
  logLevel: 'warning',
});
