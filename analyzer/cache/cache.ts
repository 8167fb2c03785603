import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checksum, digest } from '../digest.js';
import { isFile } from '../project/disk.js';

const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;
const LAST_SWEEP = '.swept';

/**
 * Texts on disk, a file each. An entry is whole and made by this revision of the code, or it is not there; and what
 * cannot be read or written is simply worked out again. So the state of the folder never changes a result.
 */
export class Cache {
  private isMade = false;

  constructor(
    private readonly folder: string,
    private readonly revision: string,
  ) {}

  read(key: string): string | undefined {
    return attempt(() => {
      const path = this.pathOf(key);
      const entry = isFile(path) ? readFileSync(path) : Buffer.of();
      const body = entry.subarray(entry.indexOf('\n') + 1);
      return entry.toString('latin1', 0, entry.length - body.length) === this.seal(key, body)
        ? body.toString()
        : undefined;
    });
  }

  write(key: string, text: string): void {
    const draft = join(this.folder, `${randomUUID()}.draft`);
    try {
      const body = Buffer.from(text);
      if (!this.isMade) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      this.isMade = true;
      writeFileSync(draft, Buffer.concat([Buffer.from(this.seal(key, body)), body]));
      renameSync(draft, this.pathOf(key));
    } catch {
      this.isMade = false;
      attempt(() => rmSync(draft, { force: true }));
    }
  }

  /** Once a day, removes the entries that are a month old. */
  sweep(): void {
    const ageOf = (name: string): number =>
      Date.now() - (statSync(join(this.folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    attempt(() => {
      if (ageOf(LAST_SWEEP) < DAY_MS) return;
      writeFileSync(join(this.folder, LAST_SWEEP), '');
      for (const name of readdirSync(this.folder))
        if (ageOf(name) > KEPT_MS) rmSync(join(this.folder, name), { force: true, recursive: true });
    });
  }

  /** Without the revision, so that a new release's entry takes the place of the old one's. */
  private pathOf(key: string): string {
    return join(this.folder, digest(key));
  }

  private seal(key: string, body: Buffer): string {
    return `${checksum(`${this.revision}\n${key}\n${checksum(body)}`)}\n`;
  }
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
