// Packs runtime/ alone, for servers that need no scanner. Run it as `npm run pack:runtime -- [FOLDER]`.
import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const DEPENDENCIES = ['@eslint-community/regexpp', 'acorn', 'acorn-walk', 'eslint-scope', 'ipaddr.js', 'piscina'];
const TELEMETRY = '@opentelemetry/api';

const root = join(import.meta.dirname, '..');
const destination = resolve(process.env.INIT_CWD ?? '.', process.argv[2] ?? '.');
const whole = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const { version, license, type, engines, exports } = whole;
const manifest = {
  name: `${whole.name}-runtime`,
  description: "ehp-scan's watchdog, timeouts and flood defences for a live Node server",
  ...{ version, license, type, engines },
  // The same subpaths as the whole package's, so that it can be installed under that name.
  exports: { '.': exports['./runtime'], './runtime': exports['./runtime'], './register': exports['./register'] },
  dependencies: Object.fromEntries(DEPENDENCIES.map((name) => [name, whole.dependencies[name]])),
  peerDependencies: { [TELEMETRY]: whole.peerDependencies[TELEMETRY] },
  peerDependenciesMeta: { [TELEMETRY]: { optional: true } },
};

const stage = mkdtempSync(join(tmpdir(), 'ehp-pack-'));
try {
  for (const path of ['dist/runtime', 'LICENSE']) cpSync(join(root, path), join(stage, path), { recursive: true });
  writeFileSync(join(stage, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  const [{ filename }] = JSON.parse(execSync('npm pack --json', { cwd: stage, encoding: 'utf8' }));
  mkdirSync(destination, { recursive: true });
  cpSync(join(stage, filename), join(destination, filename));
  console.log(join(destination, filename));
} finally {
  rmSync(stage, { recursive: true });
}
