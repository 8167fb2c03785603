/** Watches the paths that scans have looked at, wherever they are, through the folders that hold them. */
import { watch, type FSWatcher } from 'node:fs';
import { dirname, join } from 'node:path';
import { isFolder, isWithin, upwardsFrom, type Consulted } from '../api/disk.js';

export class Watcher {
  /** With the folders above them, since to replace one of those is to change all that is in it. */
  private readonly paths = new Set<string>();
  private readonly listed = new Set<string>();
  private readonly open = new Map<string, FSWatcher>();

  constructor(private readonly onChange: (path: string) => void) {}

  /** A folder that is new to it counts as changed, since that may have happened after the scan looked. */
  add({ paths, listed }: Consulted): void {
    for (const folder of listed) this.listed.add(folder);
    for (const path of paths) if (!this.paths.has(path)) for (const one of upwardsFrom(path)) this.paths.add(one);
    const folders = new Set([...this.listed, ...Array.from(this.paths, dirname)]);
    const [fresh] = [...folders].filter((folder) => !this.open.has(folder) && isFolder(folder) && this.start(folder));
    if (fresh !== undefined) this.onChange(fresh);
  }

  close(): void {
    for (const watcher of this.open.values()) watcher.close();
  }

  /** False for a folder that has gone, or that may not be read. */
  private start(folder: string): boolean {
    try {
      const watcher = watch(folder, (event, name) => this.notice(join(folder, name ?? ''), event === 'rename'));
      watcher.on('error', () => this.notice(folder, true));
      this.open.set(folder, watcher);
      return true;
    } catch (error) {
      if (['ENOENT', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) return false;
      throw error;
    }
  }

  private notice(path: string, isReplaced: boolean): void {
    // A watcher goes with its folder, and not with the name.
    for (const [folder, watcher] of isReplaced && this.open.has(path) ? this.open : [])
      if (isWithin(path, folder)) {
        watcher.close();
        this.open.delete(folder);
      }
    if (this.paths.has(path) || this.listed.has(dirname(path))) this.onChange(path);
  }
}
