import { expect, test } from 'vitest';
import { advisoryStats, triage } from '../../api/index.js';
import { statsOf, withAdvisories } from '../../corpus/survey/stats.js';
import { statsHtml } from '../../reports/advisories/stats-html.js';
import { corpusHtml } from '../../reports/corpus/html.js';
import { triageHtml } from '../../reports/triage/html.js';
import { affecting, imported, osvRecord, packageLock } from '../support/advisories.js';
import { overflowing, PHONE, useChromium } from '../support/browser.js';
import { project } from '../support/project.js';

const open = useChromium();

const NAME = '@a-long-scope-of-some-company/with-a-long-name-of-a-package';
const RECORDS = [
  osvRecord('GHSA-aaaa-bbbb-cccc', affecting(NAME)),
  osvRecord('GHSA-dddd-eeee-ffff', {
    summary: 'Prototype pollution in a function with a long name',
    ...affecting(NAME),
  }),
];

test('the triage page leads with the upgrade, links it to its advisories, and fits a phone', async () => {
  const { db } = await imported(RECORDS);
  const target = project({ 'package-lock.json': packageLock({ '.': [NAME], [`${NAME}@1.0.0`]: [] }), 'index.js': '' });
  const page = await open(triageHtml(await triage({ target, db, cache: false })), PHONE);
  expect(await page.locator('h2').first().textContent()).toBe('Upgrades');
  expect(await overflowing(page)).toEqual([]);
  await page.locator('.ids a').first().click();
  expect(await page.locator(':target h3').textContent()).toBe('ReDoS in trimmer');
});

test("the advisories' page fits a phone", async () => {
  const { db } = await imported(RECORDS);
  expect(await overflowing(await open(statsHtml(await advisoryStats({ db })), PHONE))).toEqual([]);
});

test("the survey's page lists each package with its findings, and fits a phone", async () => {
  const { advisories } = await imported(RECORDS);
  const place = { file: 'lib/some/deep/folder/of/the/package/with-a-parser.js', line: 3, column: 1, fingerprint: 'f' };
  const findings = [
    { rule: 'redos', severity: 'high', confidence: 'high', message: 'Slow', estimateMs: 1, ...place } as const,
  ];
  const scan = { files: 1, lines: 10, lifelines: 1, gaps: 0, nativeAddon: false, findings };
  const entry = { spec: NAME, name: NAME, version: '1.0.0', status: 'done', scan, scanMs: 1200, fetchMs: 300 } as const;
  const page = await open(corpusHtml(statsOf(withAdvisories([entry], advisories), ['redos'], true)), PHONE);
  expect(await page.locator('article').textContent()).toMatch(/with-a-long-name.*GHSA-aaaa.*with-a-parser.js:3/);
  expect(await overflowing(page)).toEqual([]);
});
