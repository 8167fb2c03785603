// Installs and builds what is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(command) {
  // Set-up chatter goes to stderr: stdout belongs to the scan's results.
  const { status } = spawnSync(`npm ${command}`, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(2);
}

function isStale() {
  const built = modified('dist/.tsbuildinfo');
  if (built === 0 || modified('dist/analyzer/native/tree-sitter-cpp.wasm') === 0) return true;
  const { fileNames } = JSON.parse(readFileSync(join(root, 'dist/.tsbuildinfo'), 'utf8'));
  return fileNames.some((name) => modified(join('dist', name)) > built);
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) npm('ci');
else if (isStale()) npm('run --silent build');
