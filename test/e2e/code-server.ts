import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { launchChromium } from '../support/browser.js';

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Default Light Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'security.workspace.trust.startupPrompt': 'never',
  'security.workspace.trust.banner': 'never',
  'files.autoSave': 'off',
  'editor.minimap.enabled': false,
  'editor.hover.above': false,
  'breadcrumbs.enabled': false,
  'workbench.editor.labelFormat': 'short',
  'chat.disableAIFeatures': true,
  'git.enabled': false,
  'extensions.autoCheckUpdates': false,
  'typescript.disableAutomaticTypeAcquisition': true,
};

/** All that it keeps is under `home`, and it has no marketplace to ask. */
const environment = (home: string) => ({
  ...process.env,
  // conda-forge's code-server starts the first `node` on the PATH, and needs the one that lies beside it.
  PATH: `${dirname(execFileSync('which', ['code-server'], { encoding: 'utf8' }))}:${process.env.PATH}`,
  ...{ XDG_CONFIG_HOME: join(home, 'config'), XDG_DATA_HOME: home, EXTENSIONS_GALLERY: '{}' },
});

export const extensionsIn = (home: string) => join(home, 'code-server/extensions');

export function installExtension(home: string, vsix: string) {
  mkdirSync(join(home, 'code-server/User'), { recursive: true });
  writeFileSync(join(home, 'code-server/User/settings.json'), JSON.stringify(SETTINGS));
  execFileSync('code-server', ['--extensions-dir', extensionsIn(home), '--install-extension', vsix], {
    env: environment(home),
    stdio: 'pipe',
  });
}

/** Real VS Code on a folder, for as long as the running test. */
export async function openInVsCode(home: string, folder: string) {
  const flags = ['--bind-addr=127.0.0.1:0', '--auth=none', '--disable-telemetry', '--disable-update-check'];
  const server = spawn('code-server', ['--extensions-dir', extensionsIn(home), ...flags], {
    env: environment(home),
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void process.kill(-server.pid!, 'SIGKILL'));
  let address;
  for await (const line of createInterface(server.stdout!)) if ((address = /http:\/\/127\S+/.exec(line)?.[0])) break;
  server.stdout!.resume();

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 1000 } });
  await page.route(
    (url) => url.hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  page.setDefaultTimeout(120_000);
  await page.goto(`${address}?folder=${encodeURIComponent(folder)}`);

  /** From the command palette. */
  async function run(command: string) {
    await page.keyboard.press('F1');
    await page.locator('.quick-input-box input').fill(`>${command}`);
    await page.locator('.quick-input-list .monaco-list-row', { hasText: command }).first().click();
  }
  const texts = (selector: string) =>
    expect.poll(
      async () => (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s/g, ' ')).sort(),
      { timeout: 120_000, interval: 200 },
    );
  return { page, run, texts, group: server.pid! };
}
