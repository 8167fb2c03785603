import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { onExit } from 'signal-exit';
import { unpackTarball } from './tarball.js';

/** A scratch folder of unpacked packages, which does not outlive the process. */
export class PackageShelf {
  // Registered first, so that there is no moment at which an interrupt would leave the folder behind.
  private readonly forget = onExit(() => this.removeNow());
  private readonly folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'ehp-scan-')));

  /** `cwd` is where npm's settings are looked for. */
  constructor(private readonly cwd: string) {}

  /** Gives the folder of the version that npm would install for `name@range`. */
  async fetch(spec: string): Promise<string> {
    const { download } = await import('./registry.js');
    const { id, file } = await download(spec, this.cwd, mkdtempSync(join(this.folder, '.download-')));
    const folder = this.newFolder(id);
    await unpackTarball(file, folder, `the tarball of ${id}`);
    return folder;
  }

  async unpack(file: string): Promise<string> {
    const folder = this.newFolder(basename(file).replace(/\.(?:tgz|tar\.gz)$/i, ''));
    await unpackTarball(file, folder, file);
    return folder;
  }

  async remove(): Promise<void> {
    this.removeNow();
    // An interrupt that came during synchronous work is still waiting, and would be lost with its listener.
    await setTimeout(1);
    this.forget();
  }

  private removeNow(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Named after the package, since it leads the paths of a scan of several. */
  private newFolder(name: string): string {
    const plain = join(this.folder, name.replace(/^\.|[^\w@.+-]/g, '+').slice(0, 200) || 'package');
    let folder = plain;
    for (let copy = 2; existsSync(folder); copy++) folder = `${plain}-${copy}`;
    mkdirSync(folder);
    return folder;
  }
}
