import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';
import { SHOP_FILES } from '../support/shop.js';
import { extensionsIn, installExtension, openInVsCode } from './code-server.js';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const home = realpathSync(mkdtempSync(join(tmpdir(), 'ehp-test-')));
let packedCommand: string;

beforeAll(() => {
  const vsix = join(home, 'ehp-scan.vsix');
  execFileSync('npm', ['run', 'package:extension', '--', vsix], { cwd: CHECKOUT, stdio: 'pipe' });
  installExtension(home, vsix);
  const installed = readdirSync(extensionsIn(home)).find((name) => name.startsWith('ehp-scan'))!;
  packedCommand = join(extensionsIn(home), installed, 'server/dist/bundle/main.js');
}, 600_000);
afterAll(() => rmSync(home, { recursive: true, force: true }));

test('the packed analysis has all that it loads late: the C++ grammar, recheck, Flow, YAML and the schema', () => {
  const root = project({
    'ehp-scan.config.json': '{ "minSeverity": "low" }',
    'package.json': '{ "private": true }',
    'pnpm-workspace.yaml': 'packages: [lib]',
    'binding.gyp': '{ "targets": [{ "target_name": "addon", "sources": ["addon.cc"] }] }',
    'addon.cc': `#include <napi.h>
      Napi::Value Count(const Napi::CallbackInfo& info) {
        std::string text = info[0].As<Napi::String>();
        for (size_t i = 0; i < text.size(); i++) for (size_t j = 0; j < text.size(); j++) pair(text[i], text[j]);
        return info[0];
      }
      Napi::Object Init(Napi::Env env, Napi::Object exports) { exports.Set("count", Napi::Function::New(env, Count)); return exports; }
      NODE_API_MODULE(addon, Init)`,
    'flow.js': 'function same(text: ?string): %checks { return !!text; }',
    'app.js': String.raw`const addon = require('./build/Release/addon.node');
      require('express')().get('/', (req, res) => res.send([addon.count(req.query.a), /^(\w+)-(?:\w*-)*\1$/.test(req.query.b)]));`,
  });
  const [packed, built] = [packedCommand, COMMAND].map((command) => {
    const args = [command, '--format', 'json', '--no-cache', '--fail-on', 'never'];
    return JSON.parse(execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8', stdio: 'pipe' }));
  });
  expect(packed.findings).toContainEqual(expect.objectContaining({ rule: 'native-addon' }));
  expect(packed.coverage).toMatchObject({ skipped: [], undecided: [] });
  expect(packed).toEqual(built);
});

const PROBLEMS = '.markers-panel .marker-code';
const STATUS = '.statusbar-item[id^="ehp-scan."]';
const MESSAGES = '.notification-list-item-message';
const LIFELINES = '[aria-label="Lifelines"] .monaco-list-row';
const having = (text: string) => expect.arrayContaining([expect.stringContaining(text)]);

/** The language server, among the processes of this test's own VS Code. */
function serverIn(group: number) {
  const lines = execFileSync('ps', ['-e', '-ww', '-o', 'pid=,pgid=,args='], { encoding: 'utf8' }).split('\n');
  const ours = lines.filter((line) => Number(line.trim().split(/ +/)[1]) === group && line.includes(packedCommand));
  return ours.map((line) => parseInt(line));
}

test('VS Code shows a finding, fixes it, outlives bad input, and confirms once it is trusted', async () => {
  const files = Object.entries(SHOP_FILES).map(([file, text]) => [`shop/${file}`, text]);
  const shop = join(project(Object.fromEntries(files)), 'shop');
  symlinkSync(join(CHECKOUT, 'node_modules'), join(shop, '../node_modules'));
  const { page, run, texts, group } = await openInVsCode(home, shop);
  // The panel draws only the rows that fit.
  const showProblems = async () => {
    await run('Focus on Problems View');
    await page.locator('[aria-label="Maximize Panel Size"], [aria-label="Maximize Panel"]').first().click();
  };
  const shows = (...rules: string[]) => texts(PROBLEMS).toEqual(rules);
  await texts(STATUS).toEqual(having('4 findings, 7 lifelines in 6 files'));
  await showProblems();
  await shows('crypto-cost', 'file-read', 'redos', 'regex-injection');

  await page.locator(STATUS).click();
  await page.locator('.pane-header', { hasText: 'shop' }).locator('.twisty-container').click();
  await texts(LIFELINES).toEqual(having('POST /api/accounts/signup'));
  await page.locator(LIFELINES, { hasText: 'signup' }).locator('.monaco-tl-twistie').click();
  await page.locator(LIFELINES, { hasText: 'signup' }).click();
  await texts('.codelens-decoration').toEqual(having('worst stall'));
  await run('Split Editor Down');
  await page.locator('.editor-group-container.active .codelens-decoration a').first().click();
  await texts('.view-lines').toEqual(having('scryptSync'));
  await run('Show or Focus Hover');
  await texts('.monaco-hover').toEqual(having('slow input'));
  await page.keyboard.press('Escape');

  // VS Code drops the request if another extension starts meanwhile.
  const offer = page.locator('.action-widget .monaco-list-row', { hasText: 'Add a length guard' }).first();
  await vi.waitFor(() => page.keyboard.press('Control+.').then(() => offer.waitFor({ timeout: 10_000 })), {
    timeout: 120_000,
  });
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  // The second guard is the one in this file.
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await texts(STATUS).toEqual(having('3 findings'));
  await texts('.view-lines').toEqual(having('RangeError'));
  await showProblems();
  await shows('crypto-cost', 'file-read', 'regex-injection');

  const [crashed] = serverIn(group);
  process.kill(crashed!, 'SIGKILL');
  renameSync(join(shop, 'routes/orders.js'), join(shop, 'routes/orders.txt'));
  // The fix is still unsaved, so the new server must have been sent the buffer.
  await shows('crypto-cost', 'regex-injection');
  writeFileSync(join(shop, 'ehp-scan.config.json'), '{ "rulez": {} }');
  await shows('configuration');
  await texts(STATUS).toEqual(having('cannot scan shop'));
  rmSync(join(shop, 'ehp-scan.config.json'));
  renameSync(join(shop, 'routes/orders.txt'), join(shop, 'routes/orders.js'));
  await shows('crypto-cost', 'file-read', 'regex-injection');
  expect(await page.locator(MESSAGES).allTextContents()).toEqual([]);

  await run('Save All');
  await run('Manage Workspace Trust');
  await page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await page.getByText('You trust this folder').waitFor();
  await page.keyboard.press('Escape');
  await run('Confirm a Finding');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'regex-injection' }).click();
  await texts(MESSAGES).toEqual(having('regex-injection at services/catalogue.js:8 is confirmed'));
});
