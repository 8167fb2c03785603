import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';
import { SHOP_FILES } from '../support/shop.js';
import { editor, until } from './editor.js';

const ROUTE = `import express from 'express';
import { tidy } from './lib/text.js';
const app = express();
app.post('/names', express.json(), (req, res) => {
  res.send(tidy(req.body.name));
});
app.get('/health', (req, res) => res.send('ok'));
`;
const GUARDED = ROUTE.replace('  res.send(tidy', '  if (req.body.name.length > 100) return;\n$&');
const TEXT = `export const tidy = (text) => text.replace(/\\s+$/, '');\n`;
const FILES = { 'package.json': '{ "private": true }', 'app.js': ROUTE, 'lib/text.js': TEXT };
const REDOS = 'lib/text.js:1:36 redos';
const CONFIG = 'ehp-scan.config.json';

const within = (folder: string) =>
  Object.fromEntries(Object.entries(FILES).map(([file, text]) => [`${folder}/${file}`, text]));

test('an unsaved edit of a route clears and raises the finding in its service, and can be fixed', async () => {
  const client = await editor(project(FILES));
  await client.shows(REDOS);
  const diagnostic = client.diagnostic('redos');
  expect(diagnostic).toMatchObject({ source: 'ehp-scan', severity: 1, range: { end: { line: 0, character: 42 } } });
  expect(diagnostic.message).toMatch(/^One 100 kB request to POST \/names holds the event loop for about/);
  expect(diagnostic.relatedInformation![0]).toMatchObject({
    location: { uri: client.uri('app.js'), range: { start: { line: 4 } } },
    message: 'the body enters as `req.body.name`',
  });

  client.open('app.js');
  client.type('app.js', GUARDED);
  await client.shows();
  client.close('app.js');
  await client.shows(REDOS);

  const textDocument = { uri: client.uri('lib/text.js') };
  const { contents } = await client.ask('textDocument/hover', { textDocument, position: diagnostic.range.start });
  expect(contents.value).toMatch(/lifeline:\*\* `POST \/names`\n.*stall:\*\* about .* on 100 kB[^]*fix:\*\* Use `trim/);
  expect(await client.ask('textDocument/hover', { textDocument, position: { line: 0, character: 3 } })).toBeNull();

  const lenses = await client.ask('textDocument/codeLens', { textDocument: { uri: client.uri('app.js') } });
  expect(lenses).toMatchObject([
    {
      range: { start: { line: 3 } },
      command: { title: expect.stringMatching(/^POST \/names: worst stall about \d+ s/) },
    },
    { range: { start: { line: 6 } }, command: { title: 'GET /health: no stall reported' } },
  ]);
  const [{ children: rows }] = await client.ask('ehp-scan/lifelines');
  expect(rows).toMatchObject([{ label: 'POST /names', severity: 'high' }, { label: 'GET /health' }]);
  expect(rows[0].children.at(-1).children).toMatchObject([{ label: 'redos', finding: diagnostic.data }]);
  expect(client.state.statuses).toMatchObject([{ counts: { findings: 1, lifelines: 2, files: 2, gaps: 0 } }]);

  const actions = await client.actions('lib/text.js', diagnostic);
  expect(actions.map(({ title, isPreferred }) => [title, isPreferred])).toEqual([
    [expect.stringMatching(/answer 400 if req.body.name .*, in app.js$/), true],
    [expect.stringContaining('throw if text'), false],
    ['Ignore redos on this line', false],
  ]);
  // Trying the fixes has left no trace.
  client.open('app.js', `\n${ROUTE}`);
  await until(() => expect(client.diagnostic('redos').relatedInformation![0]!.location.range.start.line).toBe(5));
  client.apply(actions[1]!);
  await client.shows();

  await expect(client.ask('workspace/executeCommand', { command: 'ehp-scan.reveal' })).rejects.toThrow(
    'takes a location',
  );
  await client.ask('shutdown');
  client.send('exit', {});
  expect(await once(client.server, 'exit')).toEqual([0, null]);
  expect(client.state.stderr).toBe('');
});

test('it agrees with the command under a configuration, a baseline and settings', async () => {
  const root = project({ ...SHOP_FILES, [CONFIG]: '{ "rules": { "redos": "off" } }' });
  const printed = async (...flags: string[]): Promise<string[]> =>
    JSON.parse((await ehpScanHere(['--format', 'json', ...flags], { cwd: root })).stdout).findings.map(
      ({ file, line, column, rule }: Record<string, string>) => `${file}:${line}:${column} ${rule}`,
    );
  const client = await editor(root);
  const three = (await printed('--baseline', 'known.json', '--update-baseline')).concat(await printed());
  expect(three).toHaveLength(3);
  await client.shows(...three);

  client.configure({ minSeverity: 'high', minConfidence: null, config: '' });
  await client.shows(...three.filter((one) => !one.endsWith('crypto-cost')));

  writeFileSync(join(root, CONFIG), '{ "baseline": "known.json" }');
  client.onDisk('changed', CONFIG);
  await client.shows('services/accounts.js:5:29 redos');
  expect(client.shown()).toEqual(await printed());

  client.configure({ enable: false });
  await client.shows();
  client.configure({ minSeverity: 'loud' });
  await until(() => expect(client.state.statuses[0]?.summary[0]).toMatch(/ehpScan\.minSeverity: Invalid option/));
});

test('a burst of edits is scanned once, and nothing is published for the text between', async () => {
  const client = await editor(project(FILES), { settings: { debounce: 500 } });
  client.open('lib/text.js');
  await client.shows(REDOS);
  for (let lines = 1; lines <= 20; lines++) client.type('lib/text.js', '\n'.repeat(lines) + TEXT);
  // A question about the new text waits for its scan.
  const range = { start: { line: 20, character: 36 }, end: { line: 20, character: 36 } };
  const [action] = await client.actions('lib/text.js', { ...client.diagnostic('redos'), range });
  expect(action!.diagnostics![0]!.range.start.line).toBe(20);
  expect(client.state.publications.map(({ version }) => version).filter((version) => version! > 1)).toEqual([21]);
});

test('after a pause in typing, a whole scan replaces the findings that followed the edit', async () => {
  const client = await editor(project(FILES));
  client.open('app.js');
  await client.shows(REDOS);
  client.type('app.js', GUARDED);
  await client.shows();
  await until(() => expect(client.state.statuses[0]).toMatchObject({ isProvisional: true, counts: { findings: 0 } }));
  await until(() => expect(client.state.statuses[0]).toMatchObject({ isProvisional: false, state: 'ready' }));
  expect(client.shown()).toEqual([]);
});

test('half-typed code, odd text and files that come and go leave nothing stale', async () => {
  const root = project(FILES);
  const client = await editor(root);
  client.open('lib/text.js', `/* é 😀 */ ${TEXT}`);
  await client.shows('lib/text.js:1:47 redos');
  client.type('lib/text.js', `const odd = '\u2028';\r\n/* \u2029 */ ${TEXT}`);
  await client.shows('lib/text.js:2:44 redos');
  client.apply((await client.actions('lib/text.js', client.diagnostic('redos'))).at(-1)!);
  await client.shows();
  client.type('lib/text.js', `${TEXT}export function half(a, {`);
  await client.shows(REDOS);
  await until(() =>
    expect(client.state.statuses[0]!.summary.at(-1)).toMatch(/^lib\/text.js \(skipped\).*syntax error/),
  );
  client.type('lib/text.js', 'export const tidy = (text) => text.repl');
  await client.shows();
  client.close('lib/text.js');
  await client.shows(REDOS);

  renameSync(join(root, 'lib'), join(root, 'lib.v2'));
  client.onDisk('deleted', 'lib');
  await client.shows();
  client.onDisk('created', 'lib.v2');
  symlinkSync(join(root, 'lib.v2'), join(root, 'lib'));
  client.onDisk('created', 'lib');
  await client.shows('lib.v2/text.js:1:36 redos');
  client.open('lib.v2/text.js');
  rmSync(join(root, 'lib.v2/text.js'));
  client.send('workspace/didDeleteFiles', { files: [{ uri: client.uri('lib.v2/text.js') }] });
  await client.shows();

  client.send('textDocument/didOpen', { textDocument: { uri: 'untitled:1', languageId: '', version: 1, text: ROUTE } });
  expect(await client.ask('textDocument/codeLens', { textDocument: { uri: 'untitled:1' } })).toEqual([]);
  rmSync(root, { recursive: true });
  client.onDisk('deleted', '');
  await until(() => expect(client.state.statuses).toMatchObject([{ state: 'idle' }]));
  expect(client.state.messages).toEqual([]);
});

test('a broken configuration is one diagnostic in place of the findings, in a client that watches nothing', async () => {
  const root = project(FILES);
  const client = await editor(root, { capabilities: {}, initializationOptions: {} });
  const save = (file: string, text: string) => {
    writeFileSync(join(root, file), text);
    client.send('textDocument/didSave', { textDocument: { uri: client.uri('app.js') } });
  };
  client.open('app.js');
  await client.shows(REDOS);
  client.configure({});
  save(CONFIG, '{\n  "deps": true\n  "ignore": []\n}');
  await client.shows(`${CONFIG}:3:1 configuration`);
  save(CONFIG, '{ "entryPoints": ["gone.js"] }');
  await client.shows(`${CONFIG}:1:1 configuration`);
  expect(client.diagnostic('configuration').message).toContain('gone.js');
  save('known.json', '<<<<<<< HEAD');
  save(CONFIG, '{ "baseline": "known.json" }');
  await client.shows('known.json:1:1 configuration');
  save(CONFIG, '{}');
  await client.shows(REDOS);
  expect(client.state.messages).toEqual([]);

  client.configure({ config: 'missing.json' });
  await client.shows();
  for (const text of [GUARDED, ROUTE]) {
    client.type('app.js', text);
    await client.ask('textDocument/codeLens', { textDocument: { uri: client.uri('app.js') } });
  }
  expect(client.state.messages).toEqual([expect.stringContaining('cannot read the configuration')]);
});

test('each folder has its own configuration, and its files keep the names that the editor gave', async () => {
  const root = project({ ...within('a'), ...within('b'), [`b/${CONFIG}`]: '{ "rules": { "redos": "medium" } }' });
  mkdirSync(join(root, 'links'));
  symlinkSync(join(root, 'b'), join(root, 'links/b #1'));
  const client = await editor(root, { folders: ['a', 'links/b #1'] });
  await client.shows(`a/${REDOS}`, `links/b #1/${REDOS}`);
  expect(client.state.diagnostics.get('links/b #1/lib/text.js')).toMatchObject([{ severity: 2 }]);
  client.open('links/b #1/app.js', GUARDED);
  await client.shows(`a/${REDOS}`);

  const change = (added: string[], removed: string[]) =>
    client.send('workspace/didChangeWorkspaceFolders', {
      event: { added: added.map(client.folder), removed: removed.map(client.folder) },
    });
  change(['a/lib'], ['links/b #1']);
  await until(() =>
    expect(client.state.statuses).toMatchObject([{ state: 'ready' }, { name: 'a/lib', state: 'ready' }]),
  );
  expect(client.shown()).toEqual([`a/${REDOS}`]);
  change([], ['a']);
  client.open('a/app.js');
  client.type('a/app.js', GUARDED);
  await client.shows();
});

test('with no folder open, the package of each open file is scanned', async () => {
  const client = await editor(project(FILES), { folders: [] });
  client.open('lib/text.js');
  await client.shows(REDOS);
  client.close('lib/text.js');
  await client.shows();
});

test('an analysis that keeps crashing clears its findings, says so once, and recovers', async () => {
  // The thread dies on reading a buffer that asks for it.
  const root = project({
    ...FILES,
    '.fault.cjs': `const { isMainThread, parentPort } = require('node:worker_threads');
      const on = parentPort?.on;
      if (!isMainThread) parentPort.on = (name, listener) => on.call(parentPort, name, (message) =>
        [...(message?.params?.edits?.values() ?? [])].some((text) => text?.includes('CRASH')) ? process.exit(7) : listener(message));`,
  });
  const client = await editor(root, { nodeFlags: ['--require', join(root, '.fault.cjs')], initializationOptions: {} });
  client.open('app.js');
  await client.shows(REDOS);
  for (const comment of ['// CRASH', '// CRASH again']) {
    client.type('app.js', ROUTE + comment);
    expect(await client.ask('textDocument/codeLens', { textDocument: { uri: client.uri('app.js') } })).toEqual([]);
  }
  expect(client.shown()).toEqual([]);
  client.type('app.js', ROUTE);
  await client.shows(REDOS);
  expect(client.state.messages).toEqual([
    'ehp-scan cannot scan root: the analysis crashed: its thread ended with code 7',
  ]);
});

test('nothing is run unless the workspace is trusted and saved', async () => {
  const root = project(FILES);
  const confirm = async (trusted: boolean) => {
    const client = await editor(root, { initializationOptions: { trusted } });
    client.open('app.js', `${ROUTE}\n`);
    await client.shows(REDOS);
    const diagnostic = client.diagnostic('redos');
    await client.ask('workspace/executeCommand', { command: 'ehp-scan.confirm', arguments: [diagnostic.data] });
    return client.state.messages;
  };
  expect(await Promise.all([confirm(false), confirm(true)])).toEqual([
    [expect.stringContaining('the workspace is not trusted')],
    [expect.stringContaining('save app.js first')],
  ]);
});
