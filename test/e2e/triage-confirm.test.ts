import { expect, test } from 'vitest';
import { imported, osvRecord, packageLock } from '../support/advisories.js';
import { ehpScan } from '../support/command.js';
import { project } from '../support/project.js';

test('triage --confirm gives a reached ReDoS the outcome of its trial', async () => {
  const { db } = await imported(osvRecord('A'));
  const cwd = project({
    'package.json': JSON.stringify({
      name: 'shop',
      private: true,
      scripts: { start: 'node server.js' },
      dependencies: { trimmer: '*' },
    }),
    'package-lock.json': packageLock({ '.': ['trimmer'], 'trimmer@1.0.0': [] }),
    'node_modules/trimmer/package.json': JSON.stringify({ name: 'trimmer', version: '1.0.0' }),
    'node_modules/trimmer/index.js': 'module.exports = (text) => /^(a+)+$/.test(text);',
    'server.js': `
      const check = require('trimmer');
      require('node:http')
        .createServer((req, res) => res.end(String(check(req.headers['x-name']))))
        .listen(process.env.PORT ?? 0, '127.0.0.1');`,
  });
  const { status, stdout } = ehpScan(['triage', '--db', db, '--confirm', '--no-cache'], { cwd });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/;\s+confirmed:/)]);
});
