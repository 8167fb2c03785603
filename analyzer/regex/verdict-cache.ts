import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Verdict } from './verdict.js';

/** Raise this with any change in this folder, or of recheck, that can alter a verdict. */
const REVISION = 2;

const digest = (text: string): string => createHash('sha256').update(`${REVISION}\n${text}`).digest('hex');

/** Verdicts on disk, a file each. An entry that cannot be read or written is simply worked out again. */
export class VerdictCache {
  private readonly folder: string;

  constructor(cacheFolder: string) {
    this.folder = join(cacheFolder, 'regex');
  }

  async read(key: string): Promise<Verdict | undefined> {
    const path = join(this.folder, digest(key));
    try {
      if (!(await stat(path)).isFile()) return undefined;
      const [checksum, json = ''] = (await readFile(path, 'utf8')).split('\n');
      return checksum === digest(key + json) ? (JSON.parse(json) as Verdict) : undefined;
    } catch {
      return undefined;
    }
  }

  async write(key: string, verdict: Verdict): Promise<void> {
    const json = JSON.stringify(verdict);
    const draft = join(this.folder, `${randomUUID()}.draft`);
    try {
      await mkdir(this.folder, { recursive: true });
      await writeFile(draft, `${digest(key + json)}\n${json}`);
      await rename(draft, join(this.folder, digest(key)));
    } catch {
      await rm(draft, { force: true }).catch(() => undefined);
    }
  }
}
