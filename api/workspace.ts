import { resolve } from 'node:path';
import type { Progress } from '../analyzer/analyze.js';
import { loadConfig } from './config.js';
import { scanOpened, type Scan, type ScanOptions } from './scan.js';

export type WorkspaceOptions = Omit<ScanOptions, 'targets' | 'onProgress'>;

export interface RescanOptions {
  /** Polled as the scan goes, without a turn of the event loop between. */
  isCancelled?: () => boolean;
  onProgress?: (progress: Progress) => void;
  /** Gets the findings so far, if the scan has to wait for verdicts on new regexes. */
  onEarly?: (scan: Scan) => void;
}

class Cancelled extends Error {}

/** A folder that is scanned again and again while it is edited. Each result is what `scan` would give. */
export class Workspace {
  private readonly buffers = new Map<string, string>();

  constructor(
    private readonly folder: string,
    private readonly options: WorkspaceOptions = {},
  ) {}

  /** Sets the unsaved text of a file; undefined goes back to what is on disk. */
  edit(path: string, text: string | undefined): void {
    if (text === undefined) this.buffers.delete(resolve(path));
    else this.buffers.set(resolve(path), text);
  }

  /** Says that a path was created, changed or deleted on disk. */
  changed(path: string): void {
    void path;
  }

  /** Gives undefined if it was cancelled. */
  async scan({ isCancelled, onProgress }: RescanOptions = {}): Promise<Scan | undefined> {
    const targets = [{ path: resolve(this.folder), origin: 'local' as const }];
    const config = await loadConfig({ ...this.options, targets });
    const poll = (progress: Progress): void => {
      if (isCancelled?.()) throw new Cancelled();
      onProgress?.(progress);
    };
    try {
      return await scanOpened(targets, config, { ...this.options, onProgress: poll }, this.buffers);
    } catch (error) {
      if (error instanceof Cancelled) return undefined;
      throw error;
    }
  }

  async close(): Promise<void> {
    this.buffers.clear();
  }
}
