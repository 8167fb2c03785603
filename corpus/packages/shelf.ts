import { existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ScratchFolder } from '../../analyzer/scratch-folder.js';
import { unpackTarball } from './tarball.js';

/** A scratch folder of unpacked packages, which does not outlive the process. */
export class PackageShelf {
  private readonly scratch = new ScratchFolder();

  /** `cwd` is where npm's settings are looked for. */
  constructor(private readonly cwd: string) {}

  /** Gives the folder of the version that npm would install for `name@range`. */
  async fetch(spec: string): Promise<string> {
    const { download } = await import('./registry.js');
    const { id, file } = await download(spec, this.cwd, mkdtempSync(join(this.scratch.path, '.download-')));
    const folder = this.newFolder(id);
    await unpackTarball(file, folder, `the tarball of ${id}`);
    return folder;
  }

  async unpack(file: string): Promise<string> {
    const folder = this.newFolder(basename(file).replace(/\.(?:tgz|tar\.gz)$/i, ''));
    await unpackTarball(file, folder, file);
    return folder;
  }

  remove(): Promise<void> {
    return this.scratch.remove();
  }

  /** Named after the package, since it leads the paths of a scan of several. */
  private newFolder(name: string): string {
    const plain = join(this.scratch.path, name.replace(/^\.|[^\w@.+-]/g, '+').slice(0, 200) || 'package');
    let folder = plain;
    for (let copy = 2; existsSync(folder); copy++) folder = `${plain}-${copy}`;
    mkdirSync(folder);
    return folder;
  }
}
