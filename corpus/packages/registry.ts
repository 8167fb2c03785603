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

export interface RegistryError extends Error {
  code?: string;
  statusCode?: number;
  headers?: Record<string, string[]>;
  versions?: string[];
}

export interface Release {
  name: string;
  version: string;
}

export type NpmSettings = pacote.Options;

export const idOf = ({ name, version }: Release): string => `${name}@${version}`;

/** pacote also takes git repositories and folders, whose `prepare` scripts it would run. */
export function isRegistrySpec(spec: string): boolean {
  try {
    const { name, type } = parseSpec(spec);
    return !!name && (type === 'version' || type === 'range' || type === 'tag');
  } catch {
    return false;
  }
}

/** Fetches the tarball of `name@range` into a folder, with npm's settings in `cwd`. */
export async function download(spec: string, cwd: string, folder: string): Promise<{ id: string; file: string }> {
  const steps = new Download(spec, await npmSettings(cwd), folder);
  const release = await steps.release();
  return { id: idOf(release), file: await steps.tarball(release) };
}

/** The two requests that fetch `name@range` into a folder. Each fails with an `InputError`, caused by pacote's. */
export class Download {
  readonly #spec: string;
  readonly #options: NpmSettings;
  readonly #file: string;

  constructor(spec: string, settings: NpmSettings, folder: string) {
    if (!isRegistrySpec(spec)) {
      throw new InputError(
        `npm:${spec} names no package: write npm:NAME, or npm:NAME@ and a version, a range or a tag`,
      );
    }
    this.#spec = spec;
    this.#options = { ...settings, cache: join(folder, 'cache'), packumentCache: new Map() };
    this.#file = join(folder, 'package.tgz');
  }

  /** The version that npm would install. */
  release(signal?: AbortSignal): Promise<Release> {
    return fetching(`npm:${this.#spec}`, async () => {
      const { name, version } = await pacote.manifest(this.#spec, { ...this.#options, signal });
      return { name: String(name), version: String(version) };
    });
  }

  /** Gives the file, which matches the registry's digest. */
  async tarball(release: Release, signal?: AbortSignal): Promise<string> {
    const name = `the tarball of ${idOf(release)}`;
    const save = (bytes: AsyncIterable<Buffer>): Promise<void> =>
      pipeline(bytes, limited(name), createWriteStream(this.#file));
    await fetching(name, () => pacote.tarball.stream(this.#spec, save, { ...this.#options, signal }));
    return this.#file;
  }
}

export function versionsOf(name: string, settings: NpmSettings): Promise<string[]> {
  return fetching(`npm:${name}`, async () => {
    if (!isRegistrySpec(name)) throw new InputError(`npm:${name} names no package`);
    const { versions } = await pacote.packument(name, { ...settings, cache: undefined });
    return Object.keys(versions).filter((version) => semver.valid(version));
  });
}

async function fetching<Result>(name: string, request: () => Promise<Result>): Promise<Result> {
  try {
    return await request();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot fetch ${name}: ${explain(error as RegistryError)}`, { cause: error });
  }
}

/** The registries, credentials, proxies and certificates that npm itself would use in that folder. */
export async function npmSettings(cwd: string): Promise<NpmSettings> {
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
  return settings.flat as NpmSettings;
}

function explain({ code, statusCode, versions = [], message }: RegistryError): string {
  if (code === 'ENOSPC' || code === 'EDQUOT') return 'the temporary folder is full';
  if (statusCode === 404) return `the registry does not have it (${message})`;
  if (statusCode === 401 || statusCode === 403) return `the registry refused; check the token in .npmrc (${message})`;
  if (statusCode === 429) return `the registry limits requests (${message})`;
  if (code === 'EINTEGRITY') return "it is corrupt: it does not match the registry's digest";
  if (code === 'ENOVERSIONS') return 'it has no published version';
  if (code !== 'ETARGET') return `the registry is down, or gave no usable answer (${message})`;
  const newest = semver.maxSatisfying(versions, '*');
  return `no version matches${newest ? `; the newest is ${newest}` : ''}`;
}
