/**
 * npm run bench:editor -- [SUBJECT] [EDITS]
 * How soon the language server's diagnostics follow an edit, beside the floor, and whether its memory grows.
 */
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createMessageConnection, type PublishDiagnosticsParams } from 'vscode-languageserver/node';
import { editsTo } from '../edits.js';
import { COMMAND } from '../product.js';
import { filesRead, floor } from '../speed/contenders.js';
import { median } from '../speed/measure.js';
import { assemble, specsOf } from '../subjects.js';
import { LAYOUTS, type CheckedEdit } from './projects.js';

const FLOORS = 5;
const [name = 'unleash-server', count = '100'] = process.argv.slice(2);

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ehp-bench-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const folder = join(scratch, 'project');
mkdirSync(folder);
const editAt = LAYOUTS[name]?.(folder);
if (!editAt) await assemble(specsOf(name, Object.keys(LAYOUTS)), folder);
const files = filesRead(folder, join(scratch, 'other-cache'));
const edits: CheckedEdit[] = editAt
  ? Array.from({ length: Number(count) }, (_, turn) => editAt(turn))
  : editsTo(files, Number(count));

const env = { ...process.env, XDG_CACHE_HOME: join(scratch, 'cache') };
const server = spawn(process.execPath, [COMMAND, 'lsp', '--stdio'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
const client = createMessageConnection(server.stdout, server.stdin);
const published = new Map<string, PublishDiagnosticsParams>();
const events = new EventEmitter();
let summary: string[] = [];
let isProvisional = false;
client.onNotification('textDocument/publishDiagnostics', (params) => void published.set(params.uri, params));
client.onNotification('ehp-scan/status', ([status]) => {
  ({ summary, isProvisional } = status);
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

const [times, megabytes]: [number[], number[]] = [[], []];
const hastyTimes: number[] = [];
const opened = new Set<string>();
for (const [turn, { file, text, expected }] of edits.entries()) {
  const textDocument = { uri: uriOf(file), version: turn + 1 };
  const [method, params] = opened.has(file)
    ? ['textDocument/didChange', { textDocument, contentChanges: [{ text }] }]
    : ['textDocument/didOpen', { textDocument: { ...textDocument, languageId: 'javascript', text } }];
  opened.add(file);
  const ms = await timed(method, params);
  times.push(ms);
  if (isProvisional) hastyTimes.push(ms);
  const isRight = !expected || (published.get(uriOf(expected[0]))?.diagnostics.length ?? 0) === expected[1];
  if (!isRight || published.get(textDocument.uri)?.version !== textDocument.version)
    throw new Error(`edit ${turn} got the wrong diagnostics`);
  megabytes.push((Number(execFileSync('ps', ['-o', 'rss=', '-p', String(server.pid)])) * 1024) / 1e6);
}
const shown = (): string[] =>
  [...published].flatMap(([uri, { diagnostics }]) =>
    diagnostics.map(({ code, range: { start } }) => `${uri}:${start.line}:${start.character} ${code}`),
  );
const hasty = shown();
while (isProvisional) await once(events, 'ready');
const settled = shown();
const changes = [...hasty, ...settled].filter((one) => hasty.includes(one) !== settled.includes(one));
server.kill();
const floorMs = 1000 * median(Array.from({ length: FLOORS }, () => floor(files))).seconds;

const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
const fifths = [0, 1, 2, 3, 4].map((fifth) =>
  percentile(megabytes.slice((megabytes.length * fifth) / 5, (megabytes.length * (fifth + 1)) / 5), 0.5),
);
const kinds = [...new Set(edits.flatMap(({ kind }) => kind ?? []))];
const timesOf = (kind: string): number[] => times.filter((_, turn) => edits[turn]?.kind === kind);
const withRatio = (ms: number): string => `${ms.toFixed(0)} ms (${(ms / floorMs).toFixed(2)}x the floor)`;
const rows = {
  Floor: `${floorMs.toFixed(0)} ms`,
  'First scan': withRatio(firstMs),
  [`Median of ${count} edits`]: withRatio(percentile(times, 0.5)),
  '95th percentile': withRatio(percentile(times, 0.95)),
  Slowest: withRatio(percentile(times, 1)),
  'Edits that needed no whole scan': `${hastyTimes.length}`,
  'Their median': withRatio(percentile(hastyTimes, 0.5)),
  'Their 95th percentile': withRatio(percentile(hastyTimes, 0.95)),
  'Changed by the last whole scan': `${changes.length} of ${settled.length} diagnostics`,
  ...Object.fromEntries(kinds.map((kind) => [`Median: ${kind}`, withRatio(percentile(timesOf(kind), 0.5))])),
  'Median resident MB in each fifth': fifths.map((one) => one.toFixed(0)).join(', '),
};
for (const [label, figure] of Object.entries(rows)) console.log(label.padEnd(34) + figure);
