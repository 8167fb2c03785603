import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { project } from './project.js';

/** The Chromium that CHROMIUM names, or else the one on the PATH. */
export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export const PHONE = { viewport: { width: 390, height: 844 } };

/** Gives a function that opens a page offline. The test fails on any error, or any request but for the file. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });
  return async (markup: string, options: BrowserContextOptions = {}) => {
    const url = pathToFileURL(join(project({ 'report.html': markup }), 'report.html')).href;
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
  };
}

/** The elements that reach past the side of the screen. A graph scrolls in its own frame. */
export const overflowing = (page: Page) =>
  page.$$eval('body *:not(.graph *)', (all) =>
    all.filter((one) => one.getBoundingClientRect().right > innerWidth + 0.5).map((one) => one.outerHTML.slice(0, 80)),
  );
