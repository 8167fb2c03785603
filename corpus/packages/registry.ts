import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import NpmConfig from '@npmcli/config';
import npmDefinitions from '@npmcli/config/lib/definitions/index.js';
import parseSpec from 'npm-package-arg';
import pacote from 'pacote';
import semver from 'semver';
import { InputError } from '../../analyzer/errors.js';
import { limited } from './tarball.js';

/** In place of npm's defaults, which take over a minute to give up on a registry that is down. */
const IMPATIENCE = { 'fetch-retries': 1, 'fetch-retry-mintimeout': 500, 'fetch-timeout': 20_000 };

interface RegistryError extends Error {
  code?: string;
  statusCode?: number;
  versions?: string[];
}

/** Fetches the tarball of `name@range` into a folder, and checks it against the registry's digest. */
export async function download(spec: string, cwd: string, folder: string): Promise<{ id: string; file: string }> {
  checkSpec(spec);
  const file = join(folder, 'package.tgz');
  let name = `npm:${spec}`;
  try {
    const options = { ...(await npmSettings(cwd)), cache: join(folder, 'cache'), packumentCache: new Map() };
    const manifest = await pacote.manifest(spec, options);
    const id = `${manifest.name}@${manifest.version}`;
    name = `the tarball of ${id}`;
    await pacote.tarball.stream(spec, (bytes) => pipeline(bytes, limited(name), createWriteStream(file)), options);
    return { id, file };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot fetch ${name}: ${explain(error as RegistryError)}`, { cause: error });
  }
}

/** pacote also takes git repositories and folders, whose `prepare` scripts it would run. */
function checkSpec(spec: string): void {
  try {
    const { name, type } = parseSpec(spec);
    if (name && (type === 'version' || type === 'range' || type === 'tag')) return;
  } catch {
    // Its own message would speak of tags and URLs.
  }
  throw new InputError(`npm:${spec} names no package: write npm:NAME, or npm:NAME@ and a version, a range or a tag`);
}

/** The registries, credentials, proxies and certificates that npm itself would use in that folder. */
async function npmSettings(cwd: string): Promise<pacote.Options> {
  const { definitions, flatten, shorthands } = npmDefinitions;
  // Loading exports npm's settings to the environment that it is given.
  const settings = new NpmConfig({
    definitions,
    flatten,
    shorthands,
    npmPath: import.meta.dirname,
    argv: [],
    cwd,
    env: { ...process.env },
  });
  await settings.load();
  for (const [key, value] of Object.entries(IMPATIENCE)) if (settings.isDefault(key)) settings.set(key, value, 'cli');
  return settings.flat as pacote.Options;
}

function explain({ code, statusCode, versions = [], message }: RegistryError): string {
  if (statusCode === 404) return `the registry does not have it (${message})`;
  if (statusCode === 401 || statusCode === 403) return `the registry refused; check the token in .npmrc (${message})`;
  if (code === 'EINTEGRITY') return "it is corrupt: it does not match the registry's digest";
  if (code === 'ENOVERSIONS') return 'it has no published version';
  if (code !== 'ETARGET') return `the registry is down, or gave no usable answer (${message})`;
  const newest = semver.maxSatisfying(versions, '*');
  return `no version matches${newest ? `; the newest is ${newest}` : ''}`;
}
