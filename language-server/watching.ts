import { pathToFileURL } from 'node:url';
import {
  DidChangeWatchedFilesNotification,
  type Connection,
  type Disposable,
  type FileSystemWatcher,
} from 'vscode-languageserver';
import { upwardsFrom } from '../api/disk.js';
import type { Folder } from '../live/folder.js';

/** Asks the editor to watch the disk, which it does anyway. */
export class Watching {
  #registration?: Promise<Disposable | undefined>;

  constructor(private readonly connection: Connection) {}

  /** `above`: also the folders above each, where its configuration and baseline may be. */
  watch(folders: Folder[], above: boolean): void {
    const parents = new Set(above ? folders.flatMap(({ place }) => [...upwardsFrom(place.path)].slice(1)) : []);
    const watchers: FileSystemWatcher[] = [
      // Everything, because a folder that is renamed or deleted is reported by its own name alone.
      { globPattern: '**/*' },
      ...[...parents].map((path) => ({
        globPattern: { baseUri: pathToFileURL(path).href, pattern: '{*.json,.gitignore}' },
      })),
    ];
    const earlier = this.#registration;
    this.#registration = this.connection.client
      .register(DidChangeWatchedFilesNotification.type, { watchers })
      .catch(() => undefined);
    void earlier?.then((registration) => registration?.dispose());
  }
}
