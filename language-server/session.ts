import { basename, dirname, extname, sep } from 'node:path';
import type { WorkspaceFolder } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { isFolder, isWithin, savedText, SOURCE_FILE } from '../api/disk.js';
import { folderWith } from '../disk/paths.js';
import { Folder, type FolderEvents, type FolderPlace } from '../live/folder.js';
import { Paths } from './paths.js';
import { settingsFrom, type EditorSettings } from './settings.js';
import { View } from './view.js';

/** Besides source: manifests, settings, add-ons and schemas. */
const ALSO_READ = /^(?:\.(?:jsonc?|ya?ml|toml|gyp|c|cc|cpp|cxx|h|hh|hpp|mm|rs|graphql|gql|proto)|)$/;

export interface SessionEvents extends FolderEvents {
  settingsFor(folderUri: string): Promise<unknown>;
}

/** The folders and documents that the editor has open. It tells each folder of the changes that concern it. */
export class Session {
  readonly paths = new Paths();
  readonly codeLenses = new WeakMap<Folder, EditorSettings['codeLens']>();
  readonly #folders = new Map<string, Folder>();
  /** Where the editor has no folder open, the package of each open document stands in for one. */
  readonly #implied = new Set<Folder>();
  readonly #documents = new Map<string, TextDocument>();
  /** Settled when a document opens: what it leads to may be gone by the time that it closes. */
  readonly #pathsOfOpen = new Map<string, string>();

  constructor(private readonly events: SessionEvents) {}

  get folders(): Folder[] {
    return [...this.#folders.values()];
  }

  document(path: string): TextDocument | undefined {
    return this.#documents.get(path);
  }

  pathOf(uri: string): string | undefined {
    return this.#pathsOfOpen.get(uri) ?? this.paths.pathOf(uri);
  }

  viewOf(folder: Folder): View | undefined {
    return folder.report && new View(folder.report, folder, this.paths);
  }

  /** The innermost first. */
  foldersOf(path: string): Folder[] {
    return this.folders
      .filter((folder) => concerns(folder, path))
      .sort((a, b) => b.place.path.length - a.place.path.length);
  }

  openIn(folder: Folder): string[] {
    return [...this.#documents.keys()].filter((path) => concerns(folder, path));
  }

  changeFolders(added: WorkspaceFolder[], removed: WorkspaceFolder[] = []): void {
    for (const folder of this.folders)
      if (this.#implied.has(folder) || removed.some(({ uri }) => uri === folder.place.uri)) this.#remove(folder);
    for (const { uri, name } of added) {
      const path = this.paths.pathOf(uri);
      if (path === undefined || this.#folders.has(path)) continue;
      this.paths.remember(path, uri);
      this.#add({ uri, name, path });
    }
    this.#implyFolders();
  }

  async configure(folders = this.folders): Promise<void> {
    for (const folder of folders) {
      const { uri, path } = folder.place;
      const written = await this.events.settingsFor(uri);
      if (this.#folders.get(path) !== folder) continue;
      const { codeLens, ...settings } = settingsFrom(written, isFolder(path) ? path : dirname(path));
      this.codeLenses.set(folder, codeLens);
      folder.configure(settings);
    }
  }

  /** The document was opened, or its text has changed. */
  edited(document: TextDocument): void {
    const path = this.pathOf(document.uri);
    if (path === undefined) return;
    const isNew = !this.#pathsOfOpen.has(document.uri);
    this.#pathsOfOpen.set(document.uri, path);
    this.#documents.set(path, document);
    if (isNew) {
      this.paths.remember(path, document.uri);
      this.#implyFolders();
      return this.#swapBuffer(path, document, document.getText());
    }
    for (const folder of this.folders) {
      folder.setBuffer(path, document.getText());
      if (concerns(folder, path)) folder.restart();
      else if (folder.isScanning || !folder.report) folder.refresh();
    }
  }

  closed(document: TextDocument): void {
    const path = this.pathOf(document.uri);
    this.#pathsOfOpen.delete(document.uri);
    if (path === undefined || this.#documents.get(path) !== document) return;
    this.#documents.delete(path);
    this.paths.forget(path);
    this.#implyFolders();
    this.#swapBuffer(path, document, undefined);
  }

  /** A file outside a folder can be imported by it or configure it, so every folder is told. */
  changedOnDisk(changes: { uri: string; isRemoval?: boolean }[]): void {
    const paths = changes.flatMap(({ uri, isRemoval }) => {
      // A link that now leads elsewhere is a change to the link.
      const path = this.paths.pathOf(uri, { followsLink: false });
      if (path === undefined || path.split(sep).includes('.git')) return [];
      return isRemoval || mayBeRead(path) ? path : [];
    });
    if (paths.length > 0) for (const folder of this.folders) folder.refresh(paths);
  }

  /** For an editor that does not say what has changed. */
  distrustDisk(): void {
    for (const folder of this.folders) folder.refresh([folder.place.path]);
  }

  close(): void {
    for (const folder of this.folders) this.#remove(folder);
  }

  /** Between a document's text and the file's. Where those are the same, no running scan is wrong. */
  #swapBuffer(path: string, document: TextDocument, text: string | undefined): void {
    const isSaved = savedText(path) === document.getText();
    for (const folder of this.folders) {
      folder.setBuffer(path, text);
      if (!isSaved && concerns(folder, path)) folder.restart();
      else folder.refresh();
    }
  }

  #implyFolders(): void {
    if (this.#folders.size > this.#implied.size) return;
    const sources = [...this.#documents.keys()].filter((path) => SOURCE_FILE.test(path));
    const wanted = new Set(sources.map((path) => folderWith('package.json', dirname(path)) ?? path));
    for (const folder of this.#implied) if (!wanted.delete(folder.place.path)) this.#remove(folder);
    for (const path of wanted)
      this.#implied.add(this.#add({ uri: this.paths.uriOf(path), name: basename(path), path }));
  }

  #add(place: FolderPlace): Folder {
    const folder = new Folder(place, this.events);
    this.#folders.set(place.path, folder);
    for (const [path, document] of this.#documents) folder.setBuffer(path, document.getText());
    void this.configure([folder]);
    return folder;
  }

  #remove(folder: Folder): void {
    this.#folders.delete(folder.place.path);
    if (!this.#implied.delete(folder)) this.paths.forget(folder.place.path);
    folder.close();
  }
}

const concerns = ({ place, report }: Folder, path: string): boolean =>
  isWithin(place.path, path) || report?.buffersRead.has(path) === true;

const mayBeRead = (path: string): boolean => SOURCE_FILE.test(path) || ALSO_READ.test(extname(path)) || isFolder(path);
