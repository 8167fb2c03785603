import { posix, win32, type PlatformPath } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { real } from '../disk/paths.js';

/**
 * The analysis knows a file by its real path, and an editor by the URI that it opened. The two differ by links, and on
 * Windows by the case of the drive and the escaping of its colon.
 */
export class Paths {
  readonly #path: PlatformPath;
  /** The editor's own spelling of each open folder and document. */
  readonly #uris = new Map<string, string>();

  constructor(
    private readonly windows = process.platform === 'win32',
    private readonly realOf = real,
  ) {
    this.#path = windows ? win32 : posix;
  }

  /** Undefined for what is no file of this machine: an untitled buffer, a revision in git. */
  pathOf(uri: string, { followsLink = true } = {}): string | undefined {
    try {
      const path = this.#path.resolve(fileURLToPath(uri, { windows: this.windows }));
      return followsLink ? this.#real(path) : this.#inRealFolder(path);
    } catch {
      return undefined;
    }
  }

  uriOf(path: string): string {
    const below: string[] = [];
    for (let folder = path, last; folder !== last; last = folder, folder = this.#path.dirname(folder)) {
      const uri = this.#uris.get(folder);
      if (uri) return [uri.replace(/\/$/, ''), ...below].join('/');
      below.unshift(encodeURIComponent(this.#path.basename(folder)));
    }
    return pathToFileURL(path, { windows: this.windows }).href;
  }

  remember(path: string, uri: string): void {
    this.#uris.set(path, uri);
  }

  forget(path: string): void {
    this.#uris.delete(path);
  }

  /** A file that is deleted, or not saved yet, is placed by the nearest folder that exists. */
  #real(path: string): string {
    const resolved = this.realOf(path);
    return resolved === path ? this.#inRealFolder(path) : resolved;
  }

  #inRealFolder(path: string): string {
    const parent = this.#path.dirname(path);
    return parent === path ? path : this.#path.join(this.#real(parent), this.#path.basename(path));
  }
}
