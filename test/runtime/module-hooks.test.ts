import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { run } from './support.js';

const TSX = join(import.meta.dirname, '../../node_modules/tsx/dist');
const SPIN = `() => { try { for (;;); } catch (error) { console.log(error.name); } }`;

describe.concurrent.each([true, false])('a program with hooks of its own (through the command: %s)', (supervised) => {
  test.each(['watch', 'enforce'] as const)('%s', async (mode) => {
    const files = {
      'app.mjs': `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url); await import('./main.mjs');`,
      'hooks.mjs': `export const load = (url, context, next) => /\\.odd$/.exec(url)
        ? { format: 'module', source: 'export default ${SPIN}', shortCircuit: true } : next(url, context);`,
      'main.mjs': `import made from './made.odd'; import spin from './spin.cjs';
        if (process.env.EHP_SCAN_ENFORCE === '1') for (const work of [made, spin]) setImmediate(work);`,
      'made.odd': '',
      'spin.cjs': `console.log(typeof require.cache); module.exports = ${SPIN}`,
    };
    const lines = mode === 'watch' ? ['object'] : ['object', 'TimeoutError', 'TimeoutError'];
    expect(await run(mode, files, { entry: 'app.mjs', supervised })).toMatchObject({ code: 0, lines });
  });
});

describe.concurrent.each(['app.cts', 'app.mts'])('tsx, on %s', (file) => {
  const source = (work: string) => ({ [file]: `enum Kind {\n  A,\n}\n\nsetImmediate(${work});` });

  test('as a launcher, is interrupted', async () => {
    const { lines, events } = await run('enforce', source(SPIN), {
      entry: join(TSX, 'cli.mjs'),
      args: [file],
      supervised: true,
    });
    expect(lines).toEqual(['TimeoutError']);
    expect(events).toContainEqual(
      expect.objectContaining({ type: 'timeout', file: expect.stringContaining(file), line: 5 }),
    );
  });

  test('as an import, has a stall in a regex placed in its source', async () => {
    const env = { NODE_OPTIONS: `--import ${pathToFileURL(join(TSX, 'loader.mjs'))}` };
    const work = `() => { for (const end = Date.now() + 2500; Date.now() < end; ) /^(a+)+$/.test('a'.repeat(22) + '!'); }`;
    const { code, events } = await run('watch', source(work), { entry: file, env, supervised: true });
    expect(code).toBe(0);
    expect(events).toContainEqual(
      expect.objectContaining({ type: 'stall', file: expect.stringContaining(file), line: 5 }),
    );
  });
});
