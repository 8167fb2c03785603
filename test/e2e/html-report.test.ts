import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { html } from '../../reports/html/index.js';
import type { Report } from '../../reports/report.js';
import { launchChromium } from '../support/browser.js';
import { project } from '../support/project.js';
import { finding, largeReport, lifeline, report, reportOfText } from '../support/results.js';

let browser: Browser;

beforeAll(async () => {
  browser = await launchChromium();
  return () => browser.close();
});

/** Opens the report offline. The test fails on any error, or any request but for the file. */
async function open(shown: Report, options: BrowserContextOptions = {}) {
  const url = pathToFileURL(join(project({ 'report.html': html(shown) }), 'report.html')).href;
  const page = await browser.newPage({ offline: true, ...options });
  const faults: unknown[] = [];
  page.on('pageerror', (error) => faults.push(error));
  page.on('console', (message) => faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const listed = (page: Page) => page.locator('.row .name').allTextContents();
const chosen = (page: Page) => page.locator('#detail h2').textContent();

test('routes are ranked by worst stall, and the worst is open with its graph, path and chart', async () => {
  const page = await open(largeReport(4, 5));
  expect(await listed(page)).toEqual([3, 2, 1, 0, 4].map((route) => `GET /route/${route}`));
  expect(await page.locator('.vertex.loop').count()).toBe(3);
  expect(await page.locator('.vertex.pool.slow').textContent()).toMatch(/fs.readFile.*about 400 ms/);
  expect(await page.locator('ol.steps mark').allTextContents()).toEqual(['req.body.name', 'replace']);
  expect(await page.locator('.chart polyline').isVisible()).toBe(true);
});

test('filters combine, and rank by what is left', async () => {
  const page = await open(largeReport(12, 3));
  await page.selectOption('#rule', 'redos');
  expect(await listed(page)).toEqual(['GET /route/1', 'GET /route/2', 'GET /route/0']);
  await page.selectOption('#severity', 'high');
  expect(await page.locator('h3').allTextContents()).toEqual(['Finding number 10.']);
  await page.selectOption('#handler', 'worker-pool');
  expect(await page.locator('#detail').textContent()).toContain('Nothing matches');
});

test('the keyboard moves, filters and clears, and a reload keeps the place', async () => {
  const page = await open(largeReport(6, 6));
  for (const key of ['j', 'ArrowDown', 'j', 'k']) await page.keyboard.press(key);
  expect(await chosen(page)).toBe('GET /route/3');
  await page.reload();
  expect(await chosen(page)).toBe('GET /route/3');

  await page.keyboard.type('/get ROUTE/1');
  await page.keyboard.press('Enter');
  expect(await page.locator(':focus .name').textContent()).toBe('GET /route/1');
  expect(await listed(page)).toHaveLength(1);
  await page.keyboard.press('Escape');
  expect(await listed(page)).toHaveLength(6);
});

test('a shared finding is on each of its lifelines, and one with none is still listed', async () => {
  const findings = [
    finding({ lifelines: ['POST /signup', 'GET /other'], lifelineIds: ['signup', 'other'] }),
    finding({ severity: 'low', lifelines: [], lifelineIds: [] }),
  ];
  const page = await open(report({ findings, lifelines: [lifeline({ id: 'other', name: 'GET /other' }), lifeline()] }));
  expect(await listed(page)).toEqual(['POST /signup', 'GET /other', 'On no known lifeline']);
  expect(await page.locator('.row .stall').nth(1).textContent()).toBe('up to 6.7 s');
});

test('the theme follows the system, and the button overrules it', async () => {
  const page = await open(report(), { colorScheme: 'dark' });
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(await background()).toBe('rgb(15, 19, 25)');
  await page.click('#theme');
  expect(await background()).toBe('rgb(255, 255, 255)');
});

test('scanned text stays text', async () => {
  const text = '</noscript></script></title><img src=x onerror=console.log(1)>"&amp;<!--';
  const page = await open(reportOfText(text));
  expect([await chosen(page), await page.locator('h3').textContent()]).toEqual([text, text]);
  expect(await page.locator('img').count()).toBe(0);
});

test('without scripts, the findings are all on the page', async () => {
  const page = await open(largeReport(3, 3), { javaScriptEnabled: false });
  expect(await page.locator('h3:visible').count()).toBe(3);
});

test('5,000 findings are built into the page only as they are asked for', async () => {
  const page = await open(largeReport(5000, 250));
  expect(await page.locator('#browser *').count()).toBeLessThan(4000);
  await page.locator('.row').last().click();
  await page.keyboard.press('j');
  expect(await chosen(page)).toBe('GET /route/49');
  await page.fill('#search', 'number 1234.');
  expect(await page.locator('h3').allTextContents()).toEqual(['Finding number 1234.']);
});
