// Installs and builds what is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { modified, ROOT, staleSource } from './stale-source.js';

function npm(command) {
  // Set-up chatter goes to stderr: stdout belongs to the scan's results.
  const { status } = spawnSync(`npm ${command}`, { cwd: ROOT, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(2);
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) npm('ci');
else if (staleSource()) npm('run --silent build');
