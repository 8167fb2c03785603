import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { project } from '../support/project.js';
import { inBrief, SHOP_FILES, SHOP_FINDINGS } from '../support/shop.js';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ehp-test-')));
const repository = join(scratch, 'repository');

// npm would otherwise lend the checkout's compiler, and its own settings, to the copies.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?:config_(?:local_)?prefix|package_)/.test(name)),
  ),
  PATH: process.env
    .PATH!.split(':')
    .filter((folder) => !folder.includes('node_modules/.bin'))
    .join(':'),
};
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** A repository of the checkout as it is now, uncommitted changes included. */
beforeAll(() => {
  mkdirSync(repository);
  const files = run(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((file) => file && existsSync(join(CHECKOUT, file))))
    cpSync(join(CHECKOUT, file), join(repository, file));
  run(repository, 'git', 'init');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Copy');
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function expectShopFindings(cwd: string, command: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(command, [...args, '--format', 'json'], { cwd, env, encoding: 'utf8' });
  expect(status, stderr).toBe(1);
  expect(inBrief(JSON.parse(stdout).findings)).toEqual(SHOP_FINDINGS);
}

function installInShop(...args: string[]) {
  const shop = project({ ...SHOP_FILES, 'package.json': '{ "name": "shop", "private": true, "type": "module" }' });
  run(shop, 'npm', 'install', '--save-dev', '--prefer-offline', '--no-audit', ...args);
  return shop;
}

test('installed from a tarball, with no install script, it scans a server', () => {
  // npm 10 builds when it packs, whatever it is told, and other tests are running the checkout's build.
  const built = join(scratch, 'built');
  cpSync(repository, built, { recursive: true });
  cpSync(join(CHECKOUT, 'dist'), join(built, 'dist'), { recursive: true });
  run(built, 'npm', 'pkg', 'delete', 'scripts.prepare');
  const packed = run(built, 'npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', scratch);
  const [{ filename, files }] = JSON.parse(packed) as [{ filename: string; files: { path: string }[] }];
  const paths = files.map(({ path }) => path);
  expect(paths).toContain('dist/bundle/main.js');
  expect(paths.filter((path) => /(?:^|\/)(?:test|benchmarks|examples)\/|\.test\.|\.bytecode$/.test(path))).toEqual([]);
  expectShopFindings(installInShop('--ignore-scripts', join(scratch, filename)), 'npx', '--no', 'ehp-scan', '.');
});

test('installed from a git URL, it scans a server', () => {
  expectShopFindings(installInShop(`git+${pathToFileURL(repository)}`), 'npx', '--no', 'ehp-scan', '.');
});

test('a fresh clone needs only `npm start`', () => {
  run(scratch, 'git', 'clone', repository, 'clone');
  expectShopFindings(join(scratch, 'clone'), 'npm', 'start', '--silent', '--', 'examples/shop');
});
