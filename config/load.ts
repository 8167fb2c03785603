import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../analyzer/errors.js';
import { isFile, realPath, upwardsFrom } from '../analyzer/project/disk.js';
import { checkedTarget, commonFolder } from '../analyzer/project/targets.js';
import { readText } from '../analyzer/text.js';
import type { ConfigData } from './schema.js';
import { parseTypedJson } from '../disk/typed-json.js';
import { causeOf } from '../disk/write.js';
import { targetOf, type Target } from '../corpus/targets.js';

const CONFIG_FILE = 'ehp-scan.config.json';
const MANIFEST_KEY = 'ehp-scan';
const MAX_MISTAKES = 10;

/** A checked configuration, with sizes in bytes and `baseline` absolute. Empty where a project has none. */
export interface Config extends ConfigData {
  /** Where it is written. Its globs and entry points start from that folder. */
  file?: string;
}

export interface ConfigOptions {
  /** The working folder by default. */
  targets?: (string | Target)[];
  cwd?: string;
  /** A file to read in place of the nearest one, a configuration that is already loaded, or false for none. */
  config?: string | Config | false;
}

/**
 * Reads the nearest ehp-scan.config.json, or "ehp-scan" key of a package.json, from the targets up to the root of their
 * repository. A package from a registry or a tarball has no say in how it is scanned.
 */
export async function loadConfig({ targets = ['.'], cwd = '.', config }: ConfigOptions = {}): Promise<Config> {
  if (typeof config === 'string') return readConfig(resolve(cwd, config));
  if (config !== undefined) return config || {};
  const local = targets.map((target) => targetOf(target, cwd)).filter(({ origin }) => origin === 'local');
  if (local.length === 0) return {};
  for (const folder of upwardsFrom(commonFolder(local.map(({ path }) => checkedTarget(path))))) {
    const [file, second] = placesIn(folder).filter(holdsConfig);
    if (second)
      throw new InputError(`${file} and the "${MANIFEST_KEY}" key of ${second} both configure the scan: keep one`);
    if (file) return readConfig(file);
    if (existsSync(join(folder, '.git'))) break;
  }
  return {};
}

const placesIn = (folder: string): string[] => [join(folder, CONFIG_FILE), join(folder, 'package.json')];

/** Where the configuration of a folder may be, the nearest first. */
export const configPlaces = (folder: string): string[] => [...upwardsFrom(folder)].flatMap(placesIn);

const isManifest = (file: string): boolean => basename(file) === 'package.json';

function holdsConfig(file: string): boolean {
  if (!isManifest(file)) return existsSync(file);
  let text = '';
  try {
    return isFile(file) && MANIFEST_KEY in JSON.parse((text = readText(file)));
  } catch {
    // The scan reports a damaged package.json as skipped, which is not enough if settings were lost with it.
    return new RegExp(`"${MANIFEST_KEY}"\\s*:\\s*\\{`).test(text);
  }
}

async function readConfig(file: string): Promise<Config> {
  const json = await readJson(file);
  const prefix = isManifest(file) ? [MANIFEST_KEY] : [];
  const written = isManifest(file) ? (json as Record<string, unknown> | null)?.[MANIFEST_KEY] : json;
  const { configSchema } = await import('./schema.js');
  const parsed = configSchema.safeParse(written, { reportInput: true });
  if (!parsed.success) {
    const { describeMistake } = await import('./mistakes.js');
    throw mistakesIn(
      file,
      parsed.error.issues.flatMap((issue) => describeMistake(issue, prefix)),
    );
  }
  const folder = realPath(dirname(file));
  const { baseline } = parsed.data;
  return {
    ...parsed.data,
    file: join(folder, basename(file)),
    ...(baseline && { baseline: resolve(folder, baseline) }),
  };
}

function mistakesIn(file: string, mistakes: string[]): InputError {
  const more = mistakes.length > MAX_MISTAKES ? [`and ${mistakes.length - MAX_MISTAKES} more`] : [];
  return new InputError([...mistakes.slice(0, MAX_MISTAKES), ...more].map((one) => `${file}: ${one}`).join('\n'));
}

async function readJson(file: string): Promise<unknown> {
  if (existsSync(file) && !isFile(file)) throw new InputError(`the configuration ${file} is not a regular file`);
  let text;
  try {
    text = readText(file);
  } catch (error) {
    throw new InputError(`cannot read the configuration ${file}: ${causeOf(error)}`, { cause: error });
  }
  return parseTypedJson(text, (mistake) => new InputError(`${file} is not valid JSON: ${mistake}`));
}
