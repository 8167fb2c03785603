import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { formatReport, type Format } from '../../api/index.js';
import { project } from '../support/project.js';
import { result } from '../support/results.js';

const scanAt = (root: string) => ({ root, result: result(), sourceOf: () => undefined });
const pathIn = (root: string, cwd: string) =>
  JSON.parse(formatReport(scanAt(root), 'gitlab', { cwd }))[0].location.path;

beforeEach(() => () => vi.unstubAllEnvs());

test('paths start at the target in JSON, the working folder in a terminal, and the repository elsewhere', () => {
  const repository = project({ '.git/HEAD': '', 'services/api/text.js': '' });
  const print = (format: Format) =>
    formatReport(scanAt(join(repository, 'services/api')), format, { cwd: join(repository, 'services') });
  expect(print('json')).toContain('"file": "text.js"');
  expect(print('pretty')).toContain('--> api/text.js:3');
  for (const format of ['sarif', 'github', 'gitlab', 'markdown', 'html'] as const) {
    expect(print(format)).toMatch(/[^/]services\/api\/text\.js/);
  }
});

test('a link to the target is resolved', () => {
  const repository = project({ '.git': 'gitdir: elsewhere', 'services/api/text.js': '' });
  const outside = project();
  symlinkSync(join(repository, 'services/api'), join(outside, 'link'));
  expect(pathIn(join(outside, 'link'), outside)).toBe('services/api/text.js');
});

test("without git, paths start at the job's checkout, or else the working folder", () => {
  const checkout = project({ 'services/api/text.js': '' });
  const [root, cwd] = [join(checkout, 'services/api'), join(checkout, 'services')];
  expect(pathIn(root, cwd)).toBe('api/text.js');
  vi.stubEnv('CI_PROJECT_DIR', checkout);
  expect(pathIn(root, cwd)).toBe('services/api/text.js');
});

test('an unknown format is refused', () => {
  expect(() => formatReport(scanAt('.'), 'toString' as Format)).toThrow("unknown format 'toString'");
});
