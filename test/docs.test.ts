import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const MANUAL = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));

const tokensOf = (page: string) => new MarkdownIt().parse(readFileSync(join(ROOT, page), 'utf8'), {});

const linksIn = (page: string) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .map(String)
    .filter((link) => !/^https?:/.test(link));

/** As GitHub names them. */
const anchorsIn = (page: string) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

test('every link in the manual leads to a file, and to a heading that it has', () => {
  const isBroken = (page: string, link: string) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsIn(target).includes(anchor));
  };
  const broken = ['README.md', 'CHANGELOG.md', ...MANUAL].flatMap((page) =>
    linksIn(page).flatMap((link) => (isBroken(page, link) ? `${page}: ${link}` : [])),
  );
  expect(broken).toEqual([]);
});

test('the README leads to every page', () => {
  const pages = MANUAL.filter((page) => dirname(page) === 'docs');
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(pages));
});
