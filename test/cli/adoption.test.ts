/** A team's first days with a baseline, through the built command and the GitHub Action. */
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import { format } from 'prettier';
import { expect, test } from 'vitest';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';

const BASELINE = ['--baseline', 'ehp-scan.baseline.json'];

const APP = `const express = require('express');
const fs = require('node:fs');
const { tidy } = require('./text');
const app = express();
app.use(express.json({ limit: '30kb' }));
app.post('/notes', (req, res) => res.send(tidy(req.body.text)));
app.get('/files', (req, res) => res.send(fs.readFileSync(req.query.name)));
`;

const COPY = "app.get('/logs', (req, res) => res.send(fs.readFileSync(req.query.name)));\n";

async function baselined() {
  const cwd = project({
    '.git/HEAD': '',
    'api/package.json': '{ "name": "api", "private": true }',
    'api/app.js': APP,
    'api/text.js': "function tidy(text) { return text.replace(/\\s+$/, ''); }\nmodule.exports = { tidy };\n",
  });
  const update = await ehpScanHere(['api', ...BASELINE, '--update-baseline'], { cwd });
  expect([update.status, update.stderr]).toEqual([0, expect.stringContaining('Wrote 2 findings')]);
  return {
    cwd,
    path: (file: string) => join(cwd, 'api', file),
    scan: (...args: string[]) => ehpScanHere(['api', ...BASELINE, '--fail-on', 'medium', ...args], { cwd }),
  };
}

test('moving, renaming and reformatting the code is exit 0', async () => {
  const { path, scan } = await baselined();
  const restyled = (code: string) => format(code, { parser: 'babel', printWidth: 30, useTabs: true, semi: false });
  mkdirSync(path('lib'));
  writeFileSync(path('text.js'), await restyled(readFileSync(path('text.js'), 'utf8').replaceAll('tidy', 'trim')));
  renameSync(path('text.js'), path('lib/strings.js'));
  writeFileSync(
    path('app.js'),
    await restyled(`// The API\n${APP.replaceAll('tidy', 'trim').replace('./text', './lib/strings')}`),
  );
  renameSync(path('app.js'), path('server.js'));

  const { status, stdout } = await scan();
  expect(stdout).toMatch(/^No new findings\.[^]*2 known to the baseline/);
  expect(status).toBe(0);
});

test('one more slow route is exit 1 with exactly that finding, in every format', async () => {
  const { cwd, path, scan } = await baselined();
  writeFileSync(path('app.js'), APP.replace("app.get('/files'", `${COPY}$&`));
  const formats = ['json', 'sarif', 'html', 'markdown', 'github', 'gitlab'];
  const { status, stdout } = await scan('-f', 'pretty', ...formats.flatMap((name) => ['-f', `${name}=${name}`]));
  const [json, sarif, html, markdown, github, gitlab] = formats.map((name) => readFileSync(join(cwd, name), 'utf8'));

  expect(status).toBe(1);
  expect(stdout.match(/--> \S+:\d+:/g)).toEqual(['--> api/app.js:7:']);
  expect(JSON.parse(json!).findings).toMatchObject([{ file: 'app.js', line: 7, lifelines: ['GET /logs'] }]);
  expect(JSON.parse(sarif!).runs[0].results).toMatchObject([
    { locations: [{ physicalLocation: { artifactLocation: { uri: 'api/app.js' }, region: { startLine: 7 } } }] },
  ]);
  expect(html!.match(/<article.*?api\/app\.js:\d+/g)).toEqual([expect.stringMatching(/:7$/)]);
  expect(markdown!.match(/^\| high.*/gm)).toEqual([expect.stringContaining('`api/app.js:7`')]);
  expect(github!.match(/^::\w+ \S+?,line=\d+/gm)).toEqual(['::error file=api/app.js,line=7']);
  expect(JSON.parse(gitlab!)).toMatchObject([{ location: { path: 'api/app.js', lines: { begin: 7 } } }]);
});

test('a new route to a known finding is marked on the route', async () => {
  const { path, scan } = await baselined();
  appendFileSync(path('app.js'), "app.post('/drafts', (req, res) => res.send(tidy(req.body.text)));\n");
  expect((await scan('-f', 'github')).stdout).toMatch(
    /^::warning file=api\/app.js,line=8,.*POST \/drafts now reaches.*\n$/,
  );
});

test('a route under a known body limit is not blamed for it', async () => {
  const { path, scan } = await baselined();
  writeFileSync(path('app.js'), APP.replace('30kb', '50mb'));
  expect((await scan('--update-baseline')).stderr).toContain('Wrote 3 findings');
  appendFileSync(path('app.js'), "app.post('/ping', (req, res) => res.end());\n");
  expect((await scan()).status).toBe(0);
});

test('a raised limit makes a known finding new', async () => {
  const { path, scan } = await baselined();
  writeFileSync(path('app.js'), APP.replace('30kb', '500kb'));
  expect((await scan('-f', 'github')).stdout).toMatch(/^::error .*from medium to high.*\n$/);
});

/** Runs the action's step as a runner does: with its inputs, or their defaults, in its environment. */
function runAction(cwd: string, given: Record<string, string>) {
  const actionPath = fileURLToPath(new URL('../..', import.meta.url));
  const { inputs, runs } = load(readFileSync(join(actionPath, 'action.yml'), 'utf8'));
  const [step] = runs.steps;
  const variables = Object.entries<string>(step.env).map(([variable, expression]) => {
    const [, name = ''] = /inputs\.([\w-]+)/.exec(expression)!;
    return [variable, given[name] ?? inputs[name].default ?? ''];
  });
  const runner = { GITHUB_ACTION_PATH: actionPath, GITHUB_STEP_SUMMARY: join(cwd, 'summary') };
  const env = { ...process.env, ...Object.fromEntries(variables), ...runner };
  return spawnSync('bash', ['-e', '-c', step.run], { cwd, env, encoding: 'utf8' });
}

test('the action finds the baseline, annotates, writes the summary and fails the step', async () => {
  const { cwd, path } = await baselined();
  expect(runAction(cwd, {}).status).toBe(0);

  appendFileSync(path('app.js'), COPY);
  const { status, stdout } = runAction(cwd, { target: 'api', sarif: 'out dir/a.sarif', args: '--no-cache\n--deps' });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^::stop-commands::(\S+)\n[^]*GET \/logs[^]*\n::\1::\n::error file=api\/app.js,line=8,.*\n$/);
  expect(readFileSync(join(cwd, 'summary'), 'utf8')).toMatch(/No new findings[^]*1 new finding/);
  expect(readFileSync(join(cwd, 'out dir/a.sarif'), 'utf8')).toContain('file-read');
});
