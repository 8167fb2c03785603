/** Every service here is a server of the test's own on loopback, which follows that service's documentation. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Importer } from '../../classifier/import.js';
import { Database } from '../../classifier/store/database.js';
import { Store } from '../../classifier/store/store.js';
import { SYNC_SOURCES, type SyncSource } from '../../classifier/sync/sources.js';
import { osvRecord, zipOf } from '../support/advisories.js';
import { COMMAND } from '../support/command.js';
import { project } from '../support/project.js';

const TOKEN = 'not-a-real-token';

async function serve(answer: (url: URL, response: ServerResponse, count: number) => unknown) {
  const requests: { url: URL; headers: IncomingHttpHeaders }[] = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url!, origin);
    answer(url, response, requests.push({ url, headers: request.headers }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, requests, paths: () => requests.map(({ url }) => url.pathname) };
}

/** Notes each wait, and does not sit it out. */
function syncing(source: SyncSource, origin: string, secrets: Record<string, string> = {}) {
  const database = new Database(join(project(), 'db'));
  onTestFinished(() => database.close());
  const store = new Store(database);
  const waits: number[] = [];
  const reasons: string[] = [];
  const wait = async (ms: number, reason = '') => void (waits.push(ms), reasons.push(reason));
  const env = { [`EHP_SCAN_${source.toUpperCase()}_URL`]: origin, ...secrets };
  async function sync(full = false) {
    const importer = new Importer(store);
    await (
      await SYNC_SOURCES[source]()
    )({ store, importer, env, full, wait, progress() {} });
    importer.commit();
    return importer.counts;
  }
  return {
    store,
    sync,
    waits,
    reasons,
    ids: () =>
      store
        .find({ withdrawn: false })
        .map(({ id }) => id)
        .sort(),
  };
}

const send = (response: ServerResponse, value: unknown, headers = {}) =>
  response.writeHead(200, headers).end(JSON.stringify(value));

describe('OSV', () => {
  const dated = (id: string, day: string, fields = {}) =>
    osvRecord(id, { modified: `2024-${day}T00:00:00.123456Z`, ...fields });
  const exported = () =>
    zipOf({ 'A.json': JSON.stringify(dated('A', '01-01')), 'B.json': JSON.stringify(dated('B', '03-01')) });
  const bucket = (files: Record<string, string | Buffer>) =>
    serve((url, response) => {
      const file = files[decodeURIComponent(url.pathname.slice(1))];
      response.writeHead(file === undefined ? 404 : 200).end(file);
    });

  test('takes the export first, and then only what has changed or was withdrawn', async () => {
    const row = (id: string, day: string) => `2024-${day}T00:00:00.123456Z,${id}\n`;
    const server = await bucket({
      'npm/all.zip': exported(),
      'npm/modified_id.csv': row('C', '04-01') + row('B', '03-01') + row('LATE', '02-29') + row('OLD', '01-02'),
      'npm/C.json': JSON.stringify(dated('C', '04-01')),
      'npm/LATE.json': JSON.stringify(dated('LATE', '02-29')),
      '[EMPTY]/modified_id.csv': row('STRANGER', '04-02') + row('A', '04-01'),
      '[EMPTY]/A.json': JSON.stringify(dated('A', '04-01', { withdrawn: '2024-04-01', affected: [] })),
    });
    const { sync, ids } = syncing('osv', server.origin);
    await sync();
    expect([ids(), server.paths()]).toEqual([['A', 'B'], ['/npm/all.zip']]);
    expect(await sync()).toMatchObject({ added: 2, updated: 1, unchanged: 0, skipped: 0 });
    expect(ids()).toEqual(['B', 'C', 'LATE']);
    expect(await sync()).toMatchObject({ added: 0, updated: 0, unchanged: 0 });
    await sync(true);
    expect(server.paths().at(-1)).toBe('/npm/all.zip');
  });

  test('tries again, ever later, after a server error or a download that breaks off', async () => {
    const zip = exported();
    const server = await serve((_, response, count) => {
      if (count === 1) response.writeHead(503).end();
      else if (count === 2)
        response.writeHead(200, { 'content-length': zip.length }).write(zip.subarray(0, 50), () => response.destroy());
      else response.end(zip);
    });
    const { sync, ids, waits } = syncing('osv', server.origin);
    await sync();
    expect([ids(), waits]).toEqual([
      ['A', 'B'],
      [1000, 2000],
    ]);
  });

  test('gives up after six tries', async () => {
    const server = await serve((_, response) => response.writeHead(500).end());
    await expect(syncing('osv', server.origin).sync()).rejects.toThrow('it answered 500');
    expect(server.requests).toHaveLength(6);
  });

  test('does not count a broken export as a sync', async () => {
    const { sync, store } = syncing('osv', (await bucket({ 'npm/all.zip': '<html>Sign in' })).origin);
    await expect(sync()).rejects.toThrow('broken zip');
    expect(store.setting('sync:osv')).toBeUndefined();
  });

  test('goes through the proxy that the environment names', async () => {
    const zip = exported();
    const origin = await serve((_, response) => response.writeHead(404).end());
    const proxy = await serve((_, response) => response.end(zip));
    const env = { EHP_SCAN_OSV_URL: origin.origin, HTTP_PROXY: proxy.origin, EHP_SCAN_DB: join(project(), 'db') };
    const { stdout } = await promisify(execFile)(process.execPath, [COMMAND, 'advisories', 'sync'], { env });
    expect(stdout).toContain('2 new');
    expect([proxy.requests.map(({ url }) => url.href), origin.requests]).toEqual([
      [`${origin.origin}/npm/all.zip`],
      [],
    ]);
  });
});

describe('GitHub', () => {
  const advisory = (day: number) => ({
    ghsa_id: `GHSA-${day}`,
    summary: 'ReDoS',
    updated_at: `2024-01-0${day}T00:00:00Z`,
  });

  test('follows the pages, and goes on from the last one after a failure', async () => {
    const server = await serve((url, response, count) => {
      if (count === 1)
        send(response, [advisory(1), advisory(2)], { link: `<${url.origin}/advisories?after=x>; rel="next"` });
      else if (count === 2) response.writeHead(422).end();
      else send(response, [advisory(2), advisory(3)]);
    });
    const { sync, ids } = syncing('github', server.origin);
    await expect(sync()).rejects.toThrow('422');
    await sync();
    expect(ids()).toEqual(['GHSA-1', 'GHSA-2', 'GHSA-3']);
    const first = { ecosystem: 'npm', type: 'reviewed', per_page: '100', sort: 'updated', direction: 'asc' };
    expect(server.requests.map(({ url }) => Object.fromEntries(url.searchParams))).toEqual([
      first,
      { after: 'x' },
      { ...first, modified: '>=2024-01-02T00:00:00Z' },
    ]);
  });

  test('waits as long as it is told to', async () => {
    const limits = [
      { 'retry-after': '7' },
      { date: new Date(1e12).toUTCString(), 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(1e9 + 300) },
      { 'x-ratelimit-remaining': '12', 'x-ratelimit-reset': '9999999999' },
    ];
    const server = await serve((_, response, count) =>
      count <= limits.length
        ? response.writeHead(count === 1 ? 429 : 403, limits[count - 1]).end()
        : send(response, []),
    );
    const { sync, waits } = syncing('github', server.origin);
    await sync();
    expect(waits).toEqual([7000, 301_000, 60_000]);
  });

  test('sends its token to no other origin, whether by a link or by a redirect', async () => {
    const other = await serve((_, response) => send(response, []));
    const server = await serve((_, response, count) =>
      count === 1
        ? send(response, [], { link: `<${other.origin}/linked>; rel="next"` })
        : response.writeHead(302, { location: `${other.origin}/moved` }).end(),
    );
    await syncing('github', server.origin, { GITHUB_TOKEN: `${TOKEN}\n`, NVD_API_KEY: 'other' }).sync();
    expect(
      server.requests.map(({ url, headers }) => [url.searchParams.get('type'), headers.authorization, headers.apikey]),
    ).toEqual([
      ['reviewed', `Bearer ${TOKEN}`, undefined],
      ['malware', `Bearer ${TOKEN}`, undefined],
    ]);
    expect(other.paths()).toEqual(['/linked', '/moved']);
    expect(JSON.stringify(other.requests)).not.toContain(TOKEN);
  });
});

describe('NVD', () => {
  const cve = (index: number, target: string) => ({
    cve: {
      id: `CVE-${index}`,
      descriptions: [],
      configurations: [{ nodes: [{ cpeMatch: [{ criteria: `cpe:2.3:a:x:a:*:*:*:*:*:${target}:*:*` }] }] }],
    },
  });
  const all = [cve(0, 'node.js'), cve(1, 'python'), cve(2, 'node.js')];
  const pageAt = (url: URL) => ({
    totalResults: all.length,
    vulnerabilities: all.slice(Number(url.searchParams.get('startIndex'))).slice(0, 2),
  });

  test('pages with a pause, keeps what is on npm, and takes a first sync up again', async () => {
    const server = await serve((url, response, count) =>
      count === 2 ? response.writeHead(400).end() : send(response, pageAt(url)),
    );
    const { sync, ids, waits } = syncing('nvd', server.origin);
    await expect(sync()).rejects.toThrow('400');
    await sync();
    expect([ids(), waits]).toEqual([['CVE-0', 'CVE-2'], [6000]]);
    expect(server.requests.map(({ url }) => url.searchParams.get('startIndex'))).toEqual(['0', '2', '2']);
  });

  test('asks for changes in windows of at most 120 days that leave no gap', async () => {
    const server = await serve((_, response) => send(response, { totalResults: 0, vulnerabilities: [] }));
    const { sync, store } = syncing('nvd', server.origin);
    const day = 86_400_000;
    const [last, now] = [Date.now() - 300 * day, Date.now()];
    store.set('sync:nvd', new Date(last).toISOString());
    await sync();
    const [starts, ends] = ['lastModStartDate', 'lastModEndDate'].map((name) =>
      server.requests.map(({ url }) => Date.parse(url.searchParams.get(name)!)),
    ) as [number[], number[]];
    expect(starts.map((start, index) => Math.round((ends[index]! - start) / day))).toEqual([120, 120, 60]);
    expect([starts[0]! <= last, starts.slice(1), ends[2]! >= now]).toEqual([true, ends.slice(0, 2), true]);
  });

  test('says why a key was refused, without the key', async () => {
    const server = await serve((_, response) => response.writeHead(404, { message: `Invalid apiKey ${TOKEN}` }).end());
    await expect(syncing('nvd', server.origin, { NVD_API_KEY: TOKEN }).sync()).rejects.toThrow(
      /Invalid apiKey \[token\]$/,
    );
    expect(server.requests[0]!.headers.apikey).toBe(TOKEN);
    await expect(syncing('nvd', server.origin, { NVD_API_KEY: 'two\nlines' }).sync()).rejects.toThrow(
      /^the token for NVD has a character/,
    );
  });
});
