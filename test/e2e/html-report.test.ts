import type { BrowserContextOptions, Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { html } from '../../reports/html/index.js';
import type { Report } from '../../reports/report.js';
import { overflowing, PHONE, useChromium } from '../support/browser.js';
import { finding, largeReport, lifeline, report, reportOfText } from '../support/results.js';

const openPage = useChromium();
const open = (shown: Report, options?: BrowserContextOptions) => openPage(html(shown), options);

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

const screen = async (page: Page) => ({
  // `page.url()` learns of a new address some time after the page has it.
  address: await page.evaluate(() => location.hash),
  search: await page.inputValue('#search'),
  rule: await page.inputValue('#rule'),
  listed: await listed(page),
  cards: await page.locator('#detail h3').allTextContents(),
  addressed: await page.locator('.addressed h3').allTextContents(),
});

test('each step has an address, which Back, Forward and a reload bring back', async () => {
  const page = await open(largeReport(12, 3));
  const steps = [
    () => page.locator('.row').nth(1).click(),
    () => page.selectOption('#rule', 'file-read'),
    () => page.locator('#search').pressSequentially('number 7'),
    () => page.click('.address'),
  ];
  const screens = [await screen(page)];
  for (const step of steps) {
    await step();
    screens.push(await screen(page));
  }
  expect(screens.at(-1)).toMatchObject({
    address: '#search=number+7&rule=file-read&lifeline=route-1&finding=f7',
    addressed: ['Finding number 7.'],
  });
  await page.reload();
  for (const earlier of screens.toReversed()) {
    await expect.poll(() => screen(page)).toEqual(earlier);
    if (earlier !== screens[0]) await page.goBack();
  }
  await page.goForward();
  await expect.poll(() => screen(page)).toEqual(screens[1]);
});

test('a link that is opened in the same tab shows its finding, however far down, and whatever hid it', async () => {
  const page = await open(largeReport(100, 2));
  const follow = (hash: string) => page.goto(page.url().replace(/#.*|$/, hash));
  await follow('#rule=file-read&finding=f0');
  await expect
    .poll(() => screen(page))
    .toMatchObject({ address: '#lifeline=route-0&finding=f0', rule: '', addressed: ['Finding number 0.'] });
  expect((await page.locator('.addressed').boundingBox())!.y).toBeLessThan(400);
  await follow('#rule=none&finding=gone&lifeline=gone');
  await expect.poll(() => screen(page)).toMatchObject({ address: '#lifeline=route-1', rule: '', addressed: [] });
  await follow('#route-0');
  await expect.poll(() => chosen(page)).toBe('GET /route/0');
});

test("search finds what a card shows, and a route's name finds that route alone", async () => {
  const large = largeReport(12, 12);
  Object.assign(large.result.findings[3]!, {
    advice: "Don't use <this> one.",
    lifelines: ['GET /route/3', 'GET /route/1'],
  });
  const page = await open(large);
  const found = async (text: string) => (await page.fill('#search', text), listed(page));
  expect(await found("don't use <this>")).toEqual(['GET /route/3']);
  expect(await found('text.replace(')).toHaveLength(12);
  expect(await found('GET /route/1')).toEqual(['GET /route/1']);
  expect(await found('badge')).toEqual([]);
});

test('one card has all the places of a cause, and access is a filter', async () => {
  const findings = [
    finding({ fingerprint: 'a', cause: 'a', access: 'admin' }),
    finding({ fingerprint: 'b', cause: 'a', access: 'admin', line: 1 }),
    finding({ fingerprint: 'c', message: 'Open to all.' }),
  ];
  const page = await open(report({ findings }));
  expect(await page.locator('#detail .finding').count()).toBe(2);
  await page.selectOption('#access', 'admin');
  expect(await page.locator('#detail .finding').allTextContents()).toEqual([expect.stringContaining('1 more place')]);
});

test('printing gives every finding, whatever the screen shows', async () => {
  const page = await open(largeReport(45, 2));
  await page.fill('#search', 'number 7.');
  await page.emulateMedia({ media: 'print' });
  await expect.poll(() => page.locator('h3:visible').count()).toBe(45);
});

test('on a phone nothing reaches past the screen, and the marked call is in view', async () => {
  const indent = 'const somethingWithALongName = anotherLongName.andAnother(withArguments, '.padEnd(100, 'x');
  const at = { line: 1, endLine: 1, column: 101, endColumn: 108 };
  const shown = report({ findings: [finding(at)] });
  const page = await open({ ...shown, sourceOf: () => `${indent}replace(pattern)` }, PHONE);
  expect(await overflowing(page)).toEqual([]);
  const mark = (await page.locator('#detail .finding > pre mark').boundingBox())!;
  expect(mark.y + mark.height).toBeLessThan(PHONE.viewport.height);
});
