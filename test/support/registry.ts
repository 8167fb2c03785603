/** An npm registry on loopback, with made-up packages. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack, type Header } from 'tar-stream';
import { onTestFinished } from 'vitest';

export type Entry = Partial<Header> & { name: string; text?: string };

export async function tar(entries: Entry[]) {
  const archive = pack();
  for (const { text = '', ...header } of entries) archive.entry(header, text);
  archive.finalize();
  return buffer(archive);
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { server, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A package's files, or else its tarball. */
export type Contents = Record<string, string> | Buffer;

/** Answers a request in the registry's place by returning something, or leaves it unanswered in that way. */
export type Meddle = (path: string, response: ServerResponse) => unknown;

async function tarballOf(name: string, version: string, contents: Contents) {
  if (Buffer.isBuffer(contents)) return contents;
  const files = { 'package.json': JSON.stringify({ name, version }), ...contents };
  return gzipSync(await tar(Object.entries(files).map(([path, text]) => ({ name: `package/${path}`, text }))));
}

/** Serves `/NAME` and `/NAME@VERSION.tgz` for packages keyed by `name@version`. The last version of each is the latest. */
export async function mockRegistry(packages: Record<string, Contents>, meddle: Meddle = () => undefined) {
  const bodies = new Map<string, Buffer | { versions: object }>();
  const requests: { path: string; at: number }[] = [];
  const { host } = await serve(({ url = '' }, response) => {
    const path = decodeURIComponent(url.slice(1));
    requests.push({ path, at: performance.now() });
    if (meddle(path, response)) return;
    const body = bodies.get(path);
    response.writeHead(body ? 200 : 404).end(Buffer.isBuffer(body) ? body : JSON.stringify(body ?? {}));
  });
  for (const [id, contents] of Object.entries(packages)) {
    const [name, version] = id.split(/(?<=.)@/) as [string, string];
    const bytes = await tarballOf(name, version, contents);
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    const manifest = { name, version, dist: { tarball: `http://${host}/${id}.tgz`, integrity } };
    const versions = { ...(bodies.get(name) as { versions?: object })?.versions, [version]: manifest };
    bodies
      .set(`${id}.tgz`, bytes)
      .set(name, { name, 'dist-tags': { latest: version }, versions } as { versions: object });
  }
  /** The releases whose tarballs were asked for, once for each time. */
  const downloads = () => requests.flatMap(({ path }) => (path.endsWith('.tgz') ? path.slice(0, -4) : [])).sort();
  return { url: `http://${host}/`, requests, downloads };
}
