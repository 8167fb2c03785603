import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readExports } from '../../analyzer/native/addon.js';
import { project } from '../support/project.js';
import { scanFiles } from '../support/scenarios.js';

const APP = `const addon = require('bindings')('addon');
require('express')().post('/', (req, res) => res.json(addon.score(req.body.text)));`;

const SOURCE = `#include <napi.h>
void Score(const Napi::CallbackInfo& info) {
  std::string text = info[0].As<Napi::String>();
  for (size_t i = 0; i < text.size(); i++)
    for (size_t j = 0; j < i; j++) pairs++;
}`;

test.each([
  ['as it is', SOURCE],
  ['with CRLF and a byte order mark', `\ufeff${SOURCE.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${SOURCE}`, 'utf16le')],
])('a finding points at the loops in the source, %s', async (_, source) => {
  const { findings } = await scanFiles({ 'app.js': APP, 'src/addon.cc': source });
  expect(findings).toMatchObject([
    {
      confidence: 'high',
      cost: { growth: 'quadratic' },
      related: [2, 4, 5].map((line) => ({ file: 'src/addon.cc', line })),
    },
  ]);
});

test.each([
  [{}, 'comes with no C or C++ source'],
  [{ 'Cargo.toml': '' }, 'is written in Rust'],
  [{ 'addon.cc': SOURCE.replace('Score', 'Other') }, 'that export was not found'],
])('what is unknown is said: %j', async (files, cause) => {
  const { findings } = await scanFiles({ 'app.js': APP, ...files });
  expect(findings).toMatchObject([
    { confidence: 'medium', cost: { growth: 'unknown' }, message: expect.stringContaining(cause) },
  ]);
});

test('source with any stretch missing still gets an answer', async () => {
  const offset = fc.nat(SOURCE.length);
  await fc.assert(
    fc.asyncProperty(offset, offset, async (from, to) => {
      const folder = project({ 'addon.cc': SOURCE.slice(0, from) + SOURCE.slice(to) });
      const [answer] = await readExports(folder, [{ name: 'score' }]);
      expect(answer?.kind).toMatch(/^(?:read|unlisted|prebuilt)$/);
    }),
  );
});
