import { expect, test } from 'vitest';
import { scanFiles } from '../support/scenarios.js';

const IGNORE = '// ehp-scan-ignore code-eval: trusted';

test.each([
  ['at the end of its line', `eval(req.url); ${IGNORE}`, 0, 1],
  ['standing alone above it', `${IGNORE}\neval(req.url);`, 0, 1],
  ['for one line only', `${IGNORE}\neval(req.url);\neval(req.headers.cookie);`, 1, 1],
  ['not from the end of the line above', `res.end(); ${IGNORE}\neval(req.url);`, 1, 0],
  ['not for another rule', 'eval(req.url); // ehp-scan-ignore redos: trusted', 1, 0],
  ['not inside a string', `eval(req.url); res.end('${IGNORE}');`, 1, 0],
  ['not inside a template above it', `res.end(\`\n${IGNORE}\n\`); eval(req.url);`, 1, 0],
])('an ignore comment silences a finding: %s', async (_, work, shown, silenced) => {
  const { findings, coverage } = await scanFiles({
    'server.js': `require('http').createServer((req, res) => {\n${work}\n});`,
  });
  expect(findings.map(({ rule }) => rule)).toEqual(Array(shown).fill('code-eval'));
  expect(coverage.silenced).toBe(silenced);
});
