// What reporting 5,000 findings costs: each format against the scan, and the HTML page against one of 50 findings.
// Needs Chromium, on the PATH or named by CHROMIUM.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { applyBaseline, formatReport, scan, updateBaseline } from '../dist/api/index.js';
import { FORMATS } from '../dist/reports/format-names.js';

const ROUTES_PER_FILE = 50;
const ROUNDS = 3;

const scratch = mkdtempSync(join(tmpdir(), 'ehp-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

/** Servers with one finding on every route. */
function servers(routes) {
  const folder = mkdtempSync(join(scratch, 'servers-'));
  for (let first = 0; first < routes; first += ROUTES_PER_FILE) {
    const handlers = Array.from({ length: ROUTES_PER_FILE }, (_, index) => {
      return `app.post('/r${first + index}', (req, res) => res.send(req.body.text.replace(/\\s+$/, '')));`;
    });
    const head = "const express = require('express');\nconst app = express();\napp.use(express.json());\n";
    writeFileSync(join(folder, `server-${first}.js`), head + handlers.join('\n'));
  }
  return folder;
}

async function cpuMs(work) {
  const before = process.cpuUsage();
  const value = await work();
  const { user, system } = process.cpuUsage(before);
  return { value, ms: (user + system) / 1000 };
}

/** The CPU time of the page's main thread: to load, to move to the next lifeline, and to filter. */
async function timePage(browser, file) {
  const page = await browser.newPage();
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  let spentMs = 0;
  const timed = async (action) => {
    const before = spentMs;
    await action();
    await page.evaluate('new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))');
    const { metrics } = await session.send('Performance.getMetrics');
    spentMs = 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
    return spentMs - before;
  };
  const times = {
    load: await timed(() => page.goto(pathToFileURL(file).href)),
    move: await timed(() => page.keyboard.press('j')),
    filter: await timed(() => page.keyboard.type('/1')),
  };
  await page.close();
  return times;
}

const small = await scan({ targets: [servers(50)], cache: false });
const { value: large, ms: scanMs } = await cpuMs(() => scan({ targets: [servers(5000)], cache: false }));
console.log(`${large.result.findings.length} findings, scanned in ${Math.round(scanMs)} ms of CPU`);

const baseline = updateBaseline(large);
const jobs = [
  ...FORMATS.map((format) => [format, () => formatReport(large, format)]),
  ['baseline', () => applyBaseline(large, baseline)],
];
for (const [name, job] of jobs) {
  const { ms } = await cpuMs(job);
  console.log(`${name.padEnd(9)} ${String(Math.round(ms)).padStart(5)} ms  ${(ms / scanMs).toFixed(2)} of the scan`);
}

const pages = Object.entries({ small, large }).map(([name, scanned]) => {
  const file = join(scratch, `${name}.html`);
  writeFileSync(file, formatReport(scanned, 'html'));
  return { file, rounds: [] };
});
const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
const browser = await chromium.launch({ executablePath, args: ['--disable-gpu'] });
for (let round = 0; round < ROUNDS; round++) {
  for (const { file, rounds } of pages) rounds.push(await timePage(browser, file));
}
await browser.close();

for (const action of ['load', 'move', 'filter']) {
  const [few, many] = pages.map(({ rounds }) => Math.min(...rounds.map((times) => times[action])));
  const ratio = (many / few).toFixed(1);
  console.log(`page ${action.padEnd(6)} ${Math.round(many)} ms of CPU, ${ratio} times that of a page of 50 findings`);
}
