import { isWithin } from './disk.js';
import { ignoring } from './ignoring.js';
import { Installed } from './installed.js';
import { ModuleStore } from './modules.js';
import type { Lowerer } from './modules.js';
import { Resolver } from './resolver.js';
import type { Files } from './snapshot.js';
import type { Outline } from './survey.js';

export type { Package } from './survey.js';

export interface Host {
  files: Files;
  lower: Lowerer;
  /** Called often; it stops the analysis by throwing. */
  checkpoint?: () => void;
}

/** The project, as the analysis of one package reads it. Nothing in it depends on what other packages have read. */
export class Project {
  /** The folder that reported paths are relative to. */
  readonly root: string;
  readonly files: Files;
  checkpoint: Host['checkpoint'];
  readonly skipped = new Map<string, string>();
  readonly resolver: Resolver;
  readonly modules: ModuleStore;
  readonly installed: Installed;
  readonly isIgnored: (path: string) => boolean;
  private readonly covered = new Map<string, boolean>();

  constructor(
    private readonly outline: Outline,
    { files, lower, checkpoint }: Host,
  ) {
    this.files = files;
    this.checkpoint = checkpoint;
    const skip = (path: string, reason: string): void => void this.skipped.set(path, reason);
    this.root = outline.root;
    this.resolver = new Resolver(files, skip);
    this.modules = new ModuleStore(files, lower, this.skipped);
    this.installed = new Installed(this.resolver, outline.targets, skip);
    this.isIgnored = ignoring(outline.ignored);
    for (const { name, folder } of outline.members) if (name) this.resolver.workspaces.addScanned(name, folder);
  }

  /** Whether findings there are the user's concern: named by a target, and not ignored. */
  covers(path: string): boolean {
    let isCovered = this.covered.get(path);
    if (isCovered === undefined) this.covered.set(path, (isCovered = this.isNamed(path) && !this.isIgnored(path)));
    return isCovered;
  }

  private isNamed(path: string): boolean {
    const { members, targets } = this.outline;
    // A dependency belongs to whole packages, wherever it is hoisted to.
    const places = this.installed.folderOf(path) ? members.map(({ folder }) => folder) : [path];
    return places.some((place) => targets.some((target) => isWithin(target, place)));
  }
}
