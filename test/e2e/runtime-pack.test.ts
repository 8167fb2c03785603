import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.js';

const CHECKOUT = join(import.meta.dirname, '../..');
const NODES = [process.execPath, ...(process.env.EHP_TEST_NODES?.split(delimiter) ?? [])];

const APPLICATION = {
  'package.json': '{ "private": true, "type": "module" }',
  'work.js': 'export const add = (a, b) => a + b;',
  'app.js': `import { createServer } from 'node:http';
    import { accountResources, conditionConnections, offload } from 'ehp-scan/runtime';
    const [accounting, conditioning] = [accountResources(), conditionConnections({ maxConnections: 9 })];
    const add = offload(new URL('./work.js', import.meta.url), 'add', { timeoutMs: 60_000, maxWaitMs: 60_000 });
    const server = createServer(async (request, response) => response.end(String(await add(1, 2))));
    server.listen(0, '127.0.0.1', async () => {
      const answer = await (await fetch('http://127.0.0.1:' + server.address().port + '/sum')).text();
      console.log(answer, accounting.figures().routes[0].name, conditioning.figures().maxConnections);
      server.close();
    });`,
  'app.cjs': `console.log(typeof require('ehp-scan/runtime').offload);`,
  'typed.ts': `import { accountResources, offload } from 'ehp-scan/runtime';
    const add = offload<(a: number, b: number) => number>('/work.js', 'add');
    export const sum: Promise<number> = add(1, 2);
    // @ts-expect-error
    void add('1', 2);
    // @ts-expect-error
    accountResources({ key: (request) => request.user });`,
};

test('the runtime packs alone, installs in under 5 MB, and works', () => {
  const cwd = project(APPLICATION);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_.*prefix/.test(name)));
  const output = (command: string, ...args: string[]) => execFileSync(command, args, { cwd, env, encoding: 'utf8' });
  const tarball = output(process.execPath, join(CHECKOUT, 'scripts/pack-runtime.js'), cwd).trim();
  output('npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit', `ehp-scan@file:${tarball}`);

  const installed = readdirSync(join(cwd, 'node_modules'), { recursive: true, encoding: 'utf8' });
  const bytes = installed.reduce((sum, path) => sum + statSync(join(cwd, 'node_modules', path)).size, 0);
  expect(bytes).toBeLessThan(5e6);

  // Some are imported only on paths that the runs below do not take.
  const read = (path: string) => readFileSync(join(cwd, 'node_modules', path), 'utf8');
  const imported = installed
    .filter((path) => /^ehp-scan\/.*\.js$/.test(path))
    .flatMap((path) => [...read(path).matchAll(/(?:\bfrom |\brequire\(|\bimport\()'([@\w][\w./:-]*)'/g)])
    .flatMap(([, name]) => (isBuiltin(name!) ? [] : [name]));
  expect(new Set(imported)).toEqual(new Set(Object.keys(JSON.parse(read('ehp-scan/package.json')).dependencies)));

  const patched = { EHP_SCAN_GUARD: '1', EHP_SCAN_ENFORCE: '1', EHP_SCAN_TIMEOUT: '60000', XDG_CACHE_HOME: cwd };
  for (const node of NODES) {
    for (const flags of [[], ['--import', 'ehp-scan/register'], ['--require', 'ehp-scan/register']]) {
      const result = spawnSync(node, [...flags, 'app.js'], { cwd, env: { ...env, ...patched }, encoding: 'utf8' });
      expect(result, `${node} ${flags}`).toMatchObject({ status: 0, stdout: '3 GET /sum 9\n', stderr: '' });
    }
    expect(output(node, 'app.cjs')).toBe('function\n');
  }

  const types = ['--types', 'node', '--typeRoots', join(CHECKOUT, 'node_modules/@types')];
  const tsc = [join(CHECKOUT, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict', '--skipLibCheck', ...types];
  const checked = spawnSync(process.execPath, [...tsc, '--module', 'nodenext', 'typed.ts'], { cwd, encoding: 'utf8' });
  expect(checked).toMatchObject({ status: 0, stdout: '' });
});
