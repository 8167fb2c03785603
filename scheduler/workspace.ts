import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Progress } from '../analyzer/analyze.js';
import { Snapshot } from '../analyzer/project/snapshot.js';
import type { Consulted } from '../analyzer/project/snapshot.js';
import { loadConfig } from '../config/load.js';
import type { Watch } from './analyst.js';
import { cacheFolderFor } from './cache-folder.js';
import { Engine } from './engine.js';
import { scopeOf, settingsOf } from './request.js';
import { real } from '../disk/paths.js';
import type { Scan, ScanOptions } from './scan.js';

export type WorkspaceOptions = Omit<ScanOptions, 'targets' | 'onProgress' | 'threads'>;

export interface RescanOptions {
  /** Polled as the scan goes, without a turn of the event loop between. */
  isCancelled?: () => boolean;
  onProgress?: (progress: Progress) => void;
  /** Gets the findings so far, if the scan has to wait for verdicts on new regexes. */
  onEarly?: (scan: Scan) => void;
  /** Follows only the lifelines that get to what was edited, where it can. `isSettled` then says whether it did. */
  isHasty?: boolean;
}

/** About half a million lines. */
const RETAINED_SOURCE = 20_000_000;
const KEPT_PACKAGES = 4;
const POLL_MS = 10;

class Cancelled extends Error {}

/**
 * A folder that is scanned again and again while it is edited. Unless it is hasty, each result is what `scan` would
 * give, and costs only the packages that read what has changed. The work is done on the calling thread.
 */
export class Workspace {
  private readonly snapshot = new Snapshot();
  private readonly engine: Engine;
  private readonly folder: string;
  private changes = 0;

  constructor(
    folder: string,
    private readonly options: WorkspaceOptions = {},
  ) {
    this.folder = resolve(folder);
    const cacheFolder = options.cache === false ? undefined : cacheFolderFor([real(this.folder)]);
    this.engine = new Engine(this.snapshot, {
      threads: 1,
      cacheFolder,
      isLasting: true,
      retains: RETAINED_SOURCE,
      keeps: KEPT_PACKAGES,
    });
  }

  /** False if the last scan was hasty, and left work for one that is not. */
  get isSettled(): boolean {
    return this.engine.isSettled;
  }

  /** Where on the disk a change could alter the last result. */
  consulted(): Consulted {
    return this.snapshot.consulted();
  }

  /** Sets the unsaved text of a file; undefined goes back to what is on disk. */
  edit(path: string, text: string | undefined): void {
    this.snapshot.edit(real(resolve(path)), text);
    this.changes++;
  }

  /** Says that a path was created, changed or deleted on disk. */
  changed(path: string): void {
    // The path itself may be a link, which is then what changed.
    this.snapshot.forget(join(real(dirname(resolve(path))), basename(path)));
    this.changes++;
  }

  /** Gives undefined if it was cancelled. */
  async scan({ isCancelled, onProgress, onEarly, isHasty }: RescanOptions = {}): Promise<Scan | undefined> {
    const checkpoint = (): void => {
      if (isCancelled?.()) throw new Cancelled();
    };
    try {
      for (;;) {
        const { changes } = this;
        const awaited: Watch['awaited'] = onEarly && [];
        const scanned = await this.scanOnce({ checkpoint, onProgress, awaited, isHasty });
        if (changes !== this.changes) continue;
        if (!awaited?.length) return scanned;
        onEarly?.(scanned);
        const judged = Promise.all(awaited);
        while (!(await Promise.race([judged, sleep(POLL_MS)]))) checkpoint();
      }
    } catch (error) {
      if (error instanceof Cancelled) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.engine.close();
  }

  private async scanOnce(watch: Watch): Promise<Scan> {
    const targets = [{ path: this.folder, origin: 'local' as const }];
    const config = await loadConfig({ ...this.options, targets });
    const scope = scopeOf([this.folder], config);
    return { ...(await this.engine.scan(scope, settingsOf(this.options, config), watch)), root: scope.root, targets };
  }
}
