import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { escapeHtml, escapeMarkdown, markdownBlock, markdownCode, visible, visibleJson } from '../../reports/escape.js';

const anyText = fc.string({ unit: 'binary' });
const markup = fc.string({
  unit: fc.constantFrom(...'a1 .\\`*_[]()<>|&~#!$-+=:@\n', '<b>', '&lt;', 'http://a.example', 'a@b.example', '```'),
  minLength: 1,
});
const renderer = new MarkdownIt({ html: true });

test('what cannot be seen is spelt out, and real writing is left alone', () => {
  expect(visible('a\x1b[2J\r\n\u202e\x9b\u{e0041}')).toBe('a\\u001b[2J\\r\\n\\u202e\\u009b\\udb40\\udc41');
  expect(visible('café 日本 👩‍👧 می‌خواهم')).toBe('café 日本 👩‍👧 می‌خواهم');
});

test('JSON keeps its value and loses its controls', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      const value = { [text]: `${text}\x7f\x9b\u202e\n` };
      expect(JSON.parse(visibleJson(value, 2))).toEqual(value);
      expect(visibleJson(value)).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }),
  );
});

test('HTML text can close no tag and no attribute', () => {
  expect(escapeHtml(`<a href="x" b='y'>&`)).toBe('&#60;a href=&#34;x&#34; b=&#39;y&#39;&#62;&#38;');
});

test('Markdown text renders as itself', () => {
  fc.assert(
    fc.property(markup, (text) => {
      fc.pre(text.trim() !== '');
      const html = renderer.render(escapeMarkdown(text)).replaceAll('<!---->', '');
      expect(html).toBe(`<p>${renderer.utils.escapeHtml(visible(text).trim())}</p>\n`);
    }),
    { numRuns: 1000 },
  );
});

test('Markdown text gives GitHub no link, mention or emoji to find', () => {
  expect(escapeMarkdown('see https://a.example www.a.example @team :smile:')).toBe(
    'see https\\://a.example www\\.a.example @<!---->team \\:smile:',
  );
});

test('a code span renders as itself, in a table too', () => {
  fc.assert(
    fc.property(markup, (text) => {
      fc.pre(text.trim() !== '');
      const code = `<code>${renderer.utils.escapeHtml(visible(text))}</code>`;
      expect(renderer.renderInline(markdownCode(text))).toBe(code);
      expect(renderer.render(`| a |\n| - |\n| ${markdownCode(text, { inTable: true })} |`)).toContain(
        `<td>${code}</td>`,
      );
    }),
    { numRuns: 1000 },
  );
});

test('nothing closes a code block from inside', () => {
  fc.assert(
    fc.property(markup, (text) => {
      expect(renderer.parse(markdownBlock(text), {}).map(({ type }) => type)).toEqual(['fence']);
    }),
  );
});
