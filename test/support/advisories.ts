/** Made-up advisories, and a database to put them in. */
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { importAdvisories, listAdvisories, type SkippedRecord } from '../../api/index.js';
import { project } from './project.js';

export function osvRecord(id: string, fields: Record<string, unknown> = {}) {
  return {
    id,
    modified: '2024-02-01T00:00:00Z',
    published: '2024-01-01T00:00:00Z',
    summary: 'ReDoS in trimmer',
    ...affecting('trimmer'),
    ...fields,
  };
}

export function affecting(name: string, events: object[] = [{ introduced: '0' }, { fixed: '2.0.0' }]) {
  return { affected: [{ package: { ecosystem: 'npm', name }, ranges: [{ type: 'SEMVER', events }] }] };
}

export const jsonLines = (...values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** A new database with these files imported in turn. An object stands for a file of its JSON. */
export async function imported(...contents: (string | Buffer | object)[]) {
  const asBytes = (content: string | Buffer | object) =>
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2);
  const root = project(Object.fromEntries(contents.map((content, index) => [`input-${index}`, asBytes(content)])));
  const files = contents.map((_, index) => join(root, `input-${index}`));
  const db = join(root, 'advisories.db');
  const skipped: SkippedRecord[] = [];
  const counts = await importAdvisories(files, { db, onSkip: (each) => skipped.push(each) });
  const advisories = await listAdvisories({ db, allEcosystems: true });
  return { root, files, db, counts, skipped, advisories, ids: advisories.map(({ id }) => id).sort() };
}

export function zipOf(files: Record<string, string>, { compress = true } = {}) {
  const entries = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: compress ? 1 : 0 }));
}

/** The same text as different tools save it. */
export const SAVED_AS: Record<string, (text: string) => string | Buffer> = {
  'a byte order mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
  'blank lines': (text) => `\n\n${text.replaceAll('\n', '\n\n')}\n \n`,
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

/** A package-lock.json, from entries such as `'a/node_modules/b@1.0.0': ['c']`. `.` lists what the project needs. */
export function packageLock(entries: Record<string, string[]>, dev: string[] = []) {
  const wanted = (names: string[]) => Object.fromEntries(names.map((name) => [name, '*']));
  const packages = Object.entries(entries).map(([key, names]) => {
    if (key === '.') return ['', { dependencies: wanted(names), devDependencies: wanted(dev) }];
    const at = key.lastIndexOf('@');
    return [`node_modules/${key.slice(0, at)}`, { version: key.slice(at + 1), dependencies: wanted(names) }];
  });
  return JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(packages) }, null, 2);
}
