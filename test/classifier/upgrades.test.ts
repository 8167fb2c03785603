import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { triage } from '../../api/index.js';
import { affecting as entry, affects } from '../../classifier/ranges.js';
import { commandFor } from '../../classifier/triage/commands.js';
import { lowestClear } from '../../classifier/triage/upgrades.js';
import { affecting, imported, osvRecord } from '../support/advisories.js';
import { project } from '../support/project.js';

const fixedIn = (id: string, ...spans: [string, string?][]) =>
  osvRecord(id, {
    summary: 'XSS',
    ...affecting(
      'flags',
      spans.flatMap(([introduced, fixed]) => [{ introduced }, ...(fixed ? [{ fixed }] : [])]),
    ),
  });

async function stepFor(records: object[], packages: object) {
  const { db } = await imported(records);
  const target = project({ 'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages }) });
  return (await triage({ target, db })).upgrades[0];
}

const under = (range: string) => ({
  '': { dependencies: { tool: '1' } },
  'node_modules/tool': { version: '1.0.0', dependencies: { flags: range } },
  'node_modules/flags': { version: '1.0.0' },
});
const direct = (range: string) => ({
  '': { dependencies: { flags: range } },
  'node_modules/flags': { version: '1.0.0' },
});

test.each([
  [under('^1.0.0'), '1.2.0', 'refresh', 'npm update flags'],
  [under('1.0.0'), '1.2.0', 'override', "npm pkg set 'overrides[flags@1.0.0]=1.2.0' && npm install"],
  [under('^1.0.0'), '2.0.0', 'major', "npm pkg set 'overrides[flags@1.0.0]=2.0.0' && npm install"],
  [direct('~1.0.0'), '1.2.0', 'bump', 'npm install flags@1.2.0'],
  [direct('^1.0.0'), '2.0.0', 'major', 'npm install flags@2.0.0'],
])('%j to %s is a %s', async (packages, to, effort, command) => {
  expect(await stepFor([fixedIn('A', ['0', to])], packages)).toMatchObject({ to, effort, command });
});

test('one step clears all that can be cleared, and does not lead into another advisory', async () => {
  const records = [
    fixedIn('A', ['0', '1.1.0']),
    fixedIn('B', ['0', '1.2.0']),
    fixedIn('LATER', ['1.2.0', '1.2.5']),
    fixedIn('OPEN', ['0']),
  ];
  expect(await stepFor(records, under('*'))).toMatchObject({
    to: '1.2.5',
    advisories: ['A', 'B'],
    remaining: ['OPEN'],
    through: ['tool'],
  });
});

test('each copy stays on its own line', async () => {
  const packages = {
    '': { dependencies: { flags: '^0.2.0', tool: '1' } },
    'node_modules/flags': { version: '0.2.0' },
    'node_modules/tool': { version: '1.0.0', dependencies: { flags: '^1.0.0' } },
    'node_modules/tool/node_modules/flags': { version: '1.2.0' },
  };
  expect(await stepFor([fixedIn('A', ['0', '0.2.1'], ['1.0.0', '1.2.3'])], packages)).toMatchObject({
    from: ['0.2.0', '1.2.0'],
    to: '1.2.3',
    copies: [{ to: '0.2.1' }, { to: '1.2.3' }],
    command: 'npm update flags',
  });
});

test('the version chosen is clear, and no lower fix is', () => {
  const span = fc.tuple(fc.nat(8), fc.integer({ min: 1, max: 4 }));
  fc.assert(
    fc.property(fc.array(span, { minLength: 1 }), (spans) => {
      const entries = [[0, 1], ...spans].map(([from, length]) =>
        entry('a', [`>=1.${from}.0 <1.${from! + length!}.0`], [`1.${from! + length!}.0`]),
      );
      const clear = entries.flatMap(({ fixes }) => fixes).filter((fix) => !entries.some((one) => affects(one, fix)));
      expect(lowestClear('1.0.0', entries)).toBe(semver.sort(clear)[0]);
    }),
  );
});

const move = {
  from: '1.0.0',
  to: '1.2.0',
  effort: 'refresh',
  workspaces: [],
  isOverridden: false,
  isIndirect: true,
} as const;

test.each([
  ['pnpm', 'pnpm update --recursive a'],
  ['yarn', 'yarn up --recursive a'],
  ['yarn-classic', "npm pkg set 'resolutions[a]=1.2.0' && yarn install"],
  ['bun', "npm pkg set 'overrides[a]=1.2.0' && bun install"],
] as const)('%s refreshes an indirect copy', (manager, command) => {
  expect(commandFor(manager, 'a', [{ ...move, workspaces: [] }])).toBe(command);
});

test("a lockfile's name stays one word of the command", () => {
  const name = 'a\'; echo $(b) `c` "d';
  const command = commandFor('npm', name, [{ ...move, workspaces: [] }]);
  expect(execFileSync('sh', ['-c', `npm() { printf %s "$2"; }; ${command}`], { encoding: 'utf8' })).toBe(name);
});
