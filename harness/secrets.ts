/** The files that a scratch copy goes without, so that the target has neither the user's keys nor their databases. */
import { readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import picomatch from 'picomatch';
import { relativePath, upwardsFrom } from '../analyzer/project/disk.js';

const isSecretName = picomatch(
  [
    ...['.env', '.env.*', '.env-*', '*.env', '.envrc', '.dev.vars', '.dev.vars.*'],
    ...['.npmrc', '.yarnrc.yml', '.netrc', '.pgpass', '.git-credentials', '.htpasswd'],
    ...['.aws', '.azure', '.docker', '.gnupg', '.kube', '.ssh', '.secrets'],
    ...['*.key', '*.p12', '*.pfx', '*.jks', '*.keystore', '*.tfvars', '*.tfstate'],
    '{secret,secrets,credentials}{,.*}.{json,yaml,yml,toml,ini,txt}',
  ],
  { dot: true, nocase: true },
);
/** Made to be committed, with no real values. */
const IS_TEMPLATE = /\.(?:example|sample|template|dist)$/i;
const IS_CODE = /\.(?:[cm]?[jt]sx?|map|node|wasm)$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY/;
const LARGEST_KEY_FILE = 64 * 1024;

export class Secrets {
  readonly #ignoreFiles = new Map<string, Promise<Ignore>>();

  /** `size` is undefined for a folder. */
  async include(path: string, size: number | undefined): Promise<boolean> {
    const name = basename(path);
    if (IS_TEMPLATE.test(name) || IS_CODE.test(name)) return false;
    if (isSecretName(name)) return true;
    if (size === undefined) return false;
    return (
      (await this.#isKeptFromGit(path)) ||
      (size <= LARGEST_KEY_FILE && PRIVATE_KEY.test(await readFile(path, 'latin1')))
    );
  }

  /** A whole folder that git ignores is a build. A single file that is not code is this machine's settings or data. */
  async #isKeptFromGit(path: string): Promise<boolean> {
    let isIgnored = false;
    for (const folder of [...upwardsFrom(dirname(path))].reverse()) {
      const rules = await this.#rulesOf(folder);
      // `dist/*` ignores a folder too, and is told by its ignoring any name at all.
      if (folder !== dirname(path) && rules.ignores(relativePath(folder, join(dirname(path), 'any')))) return false;
      const { ignored, unignored } = rules.test(relativePath(folder, path));
      isIgnored = ignored || (isIgnored && !unignored);
    }
    return isIgnored;
  }

  #rulesOf(folder: string): Promise<Ignore> {
    const read = async (): Promise<Ignore> =>
      ignore({ allowRelativePaths: true }).add(await readFile(join(folder, '.gitignore'), 'utf8').catch(() => ''));
    const rules = this.#ignoreFiles.get(folder) ?? read();
    this.#ignoreFiles.set(folder, rules);
    return rules;
  }
}
