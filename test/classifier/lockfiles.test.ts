import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readProject } from '../../classifier/lockfiles/project.js';
import { Dependents } from '../../classifier/triage/chains.js';
import { packageLock, SAVED_AS } from '../support/advisories.js';
import { project } from '../support/project.js';

/** Each copy with its chains, such as `b@2.0.0 via a>b`. */
function described(target: string) {
  const dependents = new Dependents(readProject(target).workspaces);
  return dependents.copies
    .flatMap((copy) =>
      dependents
        .chainsTo([copy])
        .map(({ names, isDev }) => `${copy.name}@${copy.version} ${isDev ? 'dev' : 'via'} ${names.join('>')}`),
    )
    .sort();
}

const top = {
  name: 'top',
  workspaces: ['packages/*'],
  dependencies: { '@s/a': '^1.0.0', old: 'npm:b@^1.0.0' },
  devDependencies: { tool: '^1.0.0' },
};
const api = { name: 'api', dependencies: { b: '^2.0.0' } };
const MANIFESTS = { 'package.json': JSON.stringify(top), 'packages/api/package.json': JSON.stringify(api) };
const TOP_ONLY = ['@s/a@1.0.0 via @s/a', 'b@1.0.0 via b', 'b@2.0.0 via @s/a>b', 'tool@1.0.0 dev tool'];
const EVERYTHING = [...TOP_ONLY, 'b@2.0.0 via api>b'].sort();
const json = (value: object) => JSON.stringify(value, null, 2);

const LOCKFILES: [string, string, string, string[]?][] = [
  [
    'npm 6',
    'package-lock.json',
    json({
      lockfileVersion: 1,
      dependencies: {
        '@s/a': { version: '1.0.0', requires: { b: '^2.0.0' }, dependencies: { b: { version: '2.0.0' } } },
        old: { version: 'npm:b@1.0.0' },
        tool: { version: '1.0.0', dev: true },
      },
    }),
    TOP_ONLY,
  ],
  [
    'npm 7 and later',
    'package-lock.json',
    json({
      lockfileVersion: 3,
      packages: {
        '': top,
        'packages/api': api,
        'node_modules/api': { link: true, resolved: 'packages/api' },
        'node_modules/@s/a': {
          version: '1.0.0',
          dependencies: { b: '^2.0.0' },
          peerDependencies: { tool: '*' },
          peerDependenciesMeta: { tool: { optional: true } },
        },
        'node_modules/b': { version: '2.0.0' },
        'node_modules/old': { name: 'b', version: '1.0.0' },
        'node_modules/tool': { version: '1.0.0', dev: true },
      },
    }),
  ],
  [
    'pnpm 7',
    'pnpm-lock.yaml',
    `lockfileVersion: 5.4
importers:
  .:
    dependencies: { '@s/a': 1.0.0_b@2.0.0, old: /b/1.0.0 }
    devDependencies: { tool: 1.0.0 }
  packages/api:
    dependencies: { b: 2.0.0 }
packages:
  /@s/a/1.0.0_b@2.0.0: { dependencies: { b: 2.0.0 } }
  /b/1.0.0: { dev: false }
  /b/2.0.0: { dev: false }
  /tool/1.0.0: { dev: true }
`,
  ],
  [
    'pnpm 8',
    'pnpm-lock.yaml',
    `lockfileVersion: '6.0'
dependencies: { '@s/a': { version: 1.0.0(b@2.0.0) }, old: { version: /b@1.0.0 } }
devDependencies: { tool: { version: 1.0.0 } }
packages:
  /@s/a@1.0.0(b@2.0.0): { dependencies: { b: 2.0.0 } }
  /b@1.0.0: { dev: false }
  /b@2.0.0: { dev: false }
  /tool@1.0.0: { dev: true }
`,
    TOP_ONLY,
  ],
  [
    'pnpm 9 and later',
    'pnpm-lock.yaml',
    `lockfileVersion: '9.0'
importers:
  .:
    dependencies: { '@s/a': { version: 1.0.0(b@2.0.0) }, old: { version: b@1.0.0 }, api: { version: 'link:packages/api' } }
    devDependencies: { tool: { version: 'file:tool.tgz' } }
  packages/api:
    dependencies: { b: { version: 2.0.0 } }
packages:
  'tool@file:tool.tgz': { version: 1.0.0 }
snapshots:
  '@s/a@1.0.0(b@2.0.0)': { dependencies: { b: 2.0.0 } }
  b@1.0.0: {}
  b@2.0.0: {}
  'tool@file:tool.tgz': {}
`,
  ],
  [
    'Yarn 1',
    'yarn.lock',
    `# yarn lockfile v1

"@s/a@^1.0.0":
  version "1.0.0"
  dependencies:
    b "~2.0.0"

b@^2.0.0, b@~2.0.0:
  version "2.0.0"

"old@npm:b@^1.0.0":
  version "1.0.0"

tool@^1.0.0:
  version "1.0.0"
`,
  ],
  [
    'Yarn 4',
    'yarn.lock',
    `__metadata:
  version: 8
"@s/a@npm:^1.0.0": { version: 1.0.0, resolution: "@s/a@npm:1.0.0", dependencies: { b: "npm:~2.0.0" } }
"api@workspace:packages/api": { version: 0.0.0-use.local, resolution: "api@workspace:packages/api", dependencies: { b: "npm:^2.0.0" } }
"b@npm:^2.0.0": { version: 2.0.0, resolution: "b@npm:2.0.0" }
"old@npm:b@^1.0.0": { version: 1.0.0, resolution: "b@npm:1.0.0" }
"tool@npm:^1.0.0": { version: 1.0.0, resolution: "tool@npm:1.0.0" }
"tool@patch:tool@npm%3A^1.0.0#builtin": { version: 1.0.0, resolution: "tool@patch:tool@npm%3A1.0.0#builtin" }
"top@workspace:.": { version: 0.0.0-use.local, resolution: "top@workspace:.", dependencies: { "@s/a": "npm:^1.0.0", old: "npm:b@^1.0.0", tool: "npm:^1.0.0" } }
`,
  ],
  [
    'Bun',
    'bun.lock',
    `{
  "lockfileVersion": 1,
  "workspaces": ${json({ '': top, 'packages/api': api })},
  "packages": {
    "@s/a": ["@s/a@1.0.0", "", { "dependencies": { "b": "^2.0.0" } }, "sha512-"],
    "@s/a/b": ["b@2.0.0", "", {}, "sha512-"],
    "api": ["api@workspace:packages/api"],
    "api/b": ["b@2.0.0", "", {}, "sha512-"],
    "old": ["b@1.0.0", "", {}, "sha512-"],
    "tool": ["tool@1.0.0", "", {}, "sha512-"],
  }
}`,
  ],
];

describe.each(LOCKFILES)('%s', (...[, name, text, expected]) => {
  test.each(Object.entries({ nothing: String, ...SAVED_AS }))(
    'gives aliases, workspaces and chains, saved with %s',
    (_, save) => {
      expect(described(project({ ...MANIFESTS, [name]: save(text) }))).toEqual(expected ?? EVERYTHING);
    },
  );

  test('is told by its content, and loses no copy without its package.json', () => {
    const copies = (lines: string[]) => new Set(lines.map((line) => line.split(' ')[0]));
    expect(copies(described(join(project({ saved: text }), 'saved')))).toEqual(copies(EVERYTHING));
  });

  if (expected === undefined) {
    test("gives one workspace only that workspace's packages", () => {
      expect(described(join(project({ ...MANIFESTS, [name]: text }), 'packages/api'))).toEqual(['b@2.0.0 via api>b']);
    });
  }
});

test('a cycle that nothing needs is still triaged', () => {
  const root = project({ 'package-lock.json': packageLock({ 'a@1.0.0': ['b'], 'b@1.0.0': ['a'] }) });
  expect(described(root)).toEqual(['a@1.0.0 via a', 'b@1.0.0 via a>b']);
});

test("a subfolder has its package's lockfile, but a package of its own does not", () => {
  const root = project({
    'package-lock.json': packageLock({ '.': ['a'], 'a@1.0.0': [] }),
    'src/app.js': '',
    'other/package.json': '{}',
  });
  expect(described(join(root, 'src'))).toEqual(['a@1.0.0 via a']);
  expect(() => readProject(join(root, 'other'))).toThrow('has no lockfile');
});

test('packageManager chooses between two lockfiles', () => {
  const root = project({
    'package.json': '{"packageManager":"yarn@1.22.0"}',
    'package-lock.json': packageLock({}),
    'yarn.lock': '# yarn lockfile v1\n',
  });
  expect(readProject(root)).toMatchObject({
    lockfile: join(root, 'yarn.lock'),
    unread: [join(root, 'package-lock.json')],
  });
});

test.each([
  ['package-lock.json', '', 'it is empty'],
  ['package-lock.json', '{\n"lockfileVersion": 3,\n"packages": {', 'invalid JSON on line 3'],
  ['package-lock.json', '{"lockfileVersion": 4}', 'needs a newer ehp-scan'],
  ['package-lock.json', '{"lockfileVersion": 3, "packages": {"a": 1}}', 'packages.a'],
  ['package-lock.json', '{"dependencies": {"a": "1"}}', 'not a lockfile'],
  ['pnpm-lock.yaml', "lockfileVersion: '9.0'\n<<<<<<< HEAD\n", 'merge conflict'],
  ['pnpm-lock.yaml', "lockfileVersion: '10.0'\n", 'needs a newer ehp-scan'],
  ['yarn.lock', 'Dear reader: {', 'cannot read'],
  ['bun.lockb', '\0', '--save-text-lockfile'],
])('%s holding %j is refused with its cause', (name, text, cause) => {
  expect(() => readProject(project({ [name]: text }))).toThrow(
    expect.objectContaining({ name: 'InputError', message: expect.stringContaining(cause) }),
  );
});
