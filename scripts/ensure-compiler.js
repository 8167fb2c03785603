// `npm install --global GIT_URL`, which pre-commit runs, builds in a clone where npm has installed nothing.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules')) {
  execSync('npm ci --prefix . --global=false --include=dev --ignore-scripts --no-audit', { stdio: ['ignore', 2, 2] });
}
