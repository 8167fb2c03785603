import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatReport, markSeen } from '../../api/index.js';
import { serve } from '../runtime/support.js';
import { ehpScanHere } from '../support/command-here.js';
import { project } from '../support/project.js';
import { finding, place, result } from '../support/results.js';

const SERVER = `require('http').createServer((req, res) => {
  if (req.url === '/title') res.end(String(/^(b+)+$/.test(req.headers.title)));
  if (req.url === '/name') res.end(String(/^(a+)+$/.test(req.headers.name)));
  if (req.url === '/report') for (;;);
}).listen(0, '127.0.0.1', function () { console.log(this.address().port); });`;

test("a service's own events rank the finding that stalled first, and list the stall that has none", async () => {
  const app = await serve('enforce', SERVER, { timeoutMs: 1000 });
  for (const path of ['/name', '/report']) await app.request(path, { headers: { name: `${'a'.repeat(60)}!` } });
  await expect.poll(() => app.events.filter(({ type }) => type === 'timeout'), { timeout: 30_000 }).toHaveLength(2);
  const log = ['started', ...app.events.map((event) => `web-1 | ${JSON.stringify(event)}`), '{"elapsedMs"'];
  const cwd = project({ 'app.cjs': SERVER, 'events.log': log.join('\n') });

  const { findings, seen } = JSON.parse(
    (await ehpScanHere(['--seen', 'events.log', '--format', 'json'], { cwd })).stdout,
  );
  expect(findings.slice(0, 2)).toMatchObject([{ line: 3, seen: { count: expect.any(Number) } }, { line: 2 }]);
  expect(findings[1].seen).toBeUndefined();
  expect(seen.unexplained).toMatchObject([{ file: 'app.cjs', line: 4, route: 'GET /report' }]);
  expect((await ehpScanHere(['--seen', 'events.log'], { cwd })).stdout).toMatch(
    /app\.cjs:3[^]*seen:[^]*app\.cjs:2[^]*no finding explains\n+ +app\.cjs:4/,
  );
});

const STALL = {
  ...{ type: 'stall', id: 'loop-1', pid: 1, time: '2026', handler: 'event-loop', elapsedMs: 1000 },
  ...{ file: 'app.js', line: 3, column: 1, api: null, request: null, stack: [] },
};

async function marked(file: string, ...paths: string[]) {
  const events = paths.flatMap((path, pid) => {
    const at = { file: path, line: 3, column: 1 };
    const stall = { ...STALL, ...at, pid, stack: [at] };
    return [stall, { ...stall, type: 'stall-end', elapsedMs: 4000 }];
  });
  const root = project({ [file]: '', 'routes/index.js': '' });
  writeFileSync(join(root, 'log'), events.map((event) => JSON.stringify(event)).join('\n'));
  return markSeen(
    { result: result({ findings: [finding(place(file, 3))] }), root, sourceOf: () => '' },
    join(root, 'log'),
  );
}

test.each([
  ['index.js', '/srv/app/index.js', true],
  ['src/text.js', 'C:\\app\\src\\text.js', true],
  ['services/api/src/text.js', '/app/src/text.js', true],
  ['index.js', '/app/routes/index.js', false],
  ['index.js', '/app/node_modules/ms/index.js', false],
  ['node_modules/ms/index.js', '/app/node_modules/ms/index.js', true],
])('a finding in %s explains a stall in %s: %s', async (file, path, explains) => {
  const { findings, seen } = (await marked(file, path, path)).result;
  expect(explains ? findings[0]?.seen : seen?.unexplained[0]).toMatchObject({
    count: 2,
    totalMs: 8000,
    longestMs: 4000,
  });
});

test.each(['pretty', 'markdown', 'html'] as const)(
  '%s lists such a stall, and cannot be steered by it',
  async (format) => {
    const text = formatReport(await marked('a.js', '/app/`<b>\x1b[2J.js'), format);
    expect(text).toContain('Stalls that no finding explains');
    expect(text).not.toMatch(format === 'html' ? /`<b>/ : /\p{Cc}\[2J/u);
  },
);

test.each([
  ['missing.log', 'cannot read the events in missing.log'],
  ['pretty.log', 'run --format json'],
  ['array.log', 'one JSON object on a line'],
  ['quoted.log', 'one JSON object on a line'],
])('%s is refused', async (name, message) => {
  const cwd = project({
    'app.js': '',
    'pretty.log': 'ehp-scan: the event loop has been held for 1071 ms',
    'array.log': JSON.stringify([STALL], null, 2),
    'quoted.log': JSON.stringify({ log: JSON.stringify(STALL) }),
  });
  expect(await ehpScanHere(['--seen', name], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});

test('a log that PowerShell has saved as UTF-16 is read', async () => {
  const cwd = project({ 'app.js': '', log: Buffer.from(`\ufeff${JSON.stringify(STALL)}\r\n`, 'utf16le') });
  const { stdout } = await ehpScanHere(['--seen', 'log', '--format', 'json'], { cwd });
  expect(JSON.parse(stdout).seen).toMatchObject({ stalls: 1, unexplained: [{ file: 'app.js', line: 3 }] });
});
