/** How soon the language server's diagnostics follow an edit, and whether its memory grows. Usage: [LAYOUT] [EDITS] */
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { createMessageConnection, type PublishDiagnosticsParams } from 'vscode-languageserver/node';
import { COMMAND } from '../product.js';
import { LAYOUTS } from './projects.js';

const TARGET = { p95Ms: 300, growth: 1.1 };
const [name = 'services', edits = '1000'] = process.argv.slice(2);
const layout = LAYOUTS[name];
if (!layout) throw new Error(`choose a layout from ${Object.keys(LAYOUTS).join(', ')}`);

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ehp-bench-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const folder = join(scratch, 'project');
mkdirSync(folder);
const editAt = await layout(folder);

const env = { ...process.env, XDG_CACHE_HOME: join(scratch, 'cache') };
const server = spawn(process.execPath, [COMMAND, 'lsp', '--stdio'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
const client = createMessageConnection(server.stdout, server.stdin);
const published = new Map<string, PublishDiagnosticsParams>();
const events = new EventEmitter();
let summary: string[] = [];
client.onNotification('textDocument/publishDiagnostics', (params) => void published.set(params.uri, params));
client.onNotification('ehp-scan/status', ([status]) => {
  summary = status.summary;
  if (status.state === 'ready') events.emit('ready');
  else if (status.state !== 'scanning') events.emit('error', new Error(summary.join()));
});
client.onRequest((method) => (method === 'workspace/configuration' ? [{ debounce: 0 }] : null));
client.listen();

/** Until a scan has ended and all its diagnostics are here. */
async function timed(method: string, params: object): Promise<number> {
  const start = performance.now();
  await Promise.all([once(events, 'ready'), client.sendNotification(method, params)]);
  return performance.now() - start;
}

const uriOf = (path: string): string => pathToFileURL(path).href;
await client.sendRequest('initialize', {
  workspaceFolders: [{ uri: uriOf(folder), name }],
  capabilities: { workspace: { configuration: true, didChangeWatchedFiles: { dynamicRegistration: true } } },
  initializationOptions: { showsStatus: true },
});
const firstMs = await timed('initialized', {});
console.log(`${name}: ${summary[1]}\nNode ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);

const [tree] = await client.sendRequest<{ children: { location?: { uri: string } }[] }[]>('ehp-scan/lifelines');
const routeFiles = [
  ...new Set(tree?.children.flatMap(({ location }) => (location ? fileURLToPath(location.uri) : []))),
];

const [times, megabytes]: [number[], number[]] = [[], []];
const opened = new Set<string>();
for (let turn = 0; turn < Number(edits); turn++) {
  const { file, text, expected } = editAt(turn, routeFiles);
  const textDocument = { uri: uriOf(file), version: turn + 1 };
  const [method, params] = opened.has(file)
    ? ['textDocument/didChange', { textDocument, contentChanges: [{ text }] }]
    : ['textDocument/didOpen', { textDocument: { ...textDocument, languageId: 'javascript', text } }];
  opened.add(file);
  times.push(await timed(method, params));
  const isRight = !expected || (published.get(uriOf(expected[0]))?.diagnostics.length ?? 0) === expected[1];
  if (!isRight || published.get(textDocument.uri)?.version !== textDocument.version)
    throw new Error(`edit ${turn} got the wrong diagnostics`);
  megabytes.push((Number(execFileSync('ps', ['-o', 'rss=', '-p', String(server.pid)])) * 1024) / 1e6);
}
server.kill();

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
const fifths = [0, 1, 2, 3, 4].map((fifth) =>
  percentile(megabytes.slice((megabytes.length * fifth) / 5, (megabytes.length * (fifth + 1)) / 5), 0.5),
);
// The first fifth is the heap and the compiler warming up.
const [p95, growth] = [percentile(times, 0.95), (fifths[4] ?? NaN) / (fifths[1] ?? NaN)];
const rows = {
  'First scan, ms': firstMs.toFixed(0),
  [`Median of ${edits} edits, ms`]: percentile(times, 0.5).toFixed(0),
  '95th percentile, ms': `${p95.toFixed(0)} (${((100 * p95) / firstMs).toFixed(1)}% of the first scan)`,
  'Slowest, ms': percentile(times, 1).toFixed(0),
  'Median resident MB in each fifth': fifths.map((one) => one.toFixed(0)).join(', '),
};
for (const [label, figure] of Object.entries(rows)) console.log(label.padEnd(34) + figure);

const verdicts = {
  [`95th percentile within ${TARGET.p95Ms} ms`]: p95 <= TARGET.p95Ms,
  [`last fifth within ${TARGET.growth} times the second`]: growth <= TARGET.growth,
};
for (const [target, isMet] of Object.entries(verdicts)) console.log(`${target}: ${isMet ? 'met' : 'missed'}`);
process.exitCode = Object.values(verdicts).every(Boolean) ? 0 : 1;
