import { join } from 'node:path';
import { byText, relativePath } from '../analyzer/project/disk.js';
import type { Project } from '../analyzer/project/project.js';
import type { Observations } from '../analyzer/project/snapshot.js';
import { copyOf } from '../analyzer/use.js';

/** Some installed copies and all that they depend on, named in a way that does not depend on where they lie. */
export class LibraryTree {
  /** By `name@version`. */
  readonly folders = new Map<string, string>();
  /** The same for every project that has these releases, linked alike. */
  readonly key: string;
  private readonly ids = new Map<string, string>();

  constructor(
    private readonly project: Project,
    roots: string[],
  ) {
    const { installed, resolver } = project;
    const idOf = (folder: string): string => {
      const { name, version } = installed.describe(folder);
      return `${name}@${version}`;
    };
    const links = new Set<string>();
    const found = new Set(roots);
    for (const folder of found) {
      const id = idOf(folder);
      this.ids.set(folder, id);
      if (!this.folders.has(id)) this.folders.set(id, folder);
      const { dependencies, optionalDependencies, peerDependencies } = resolver.manifestIn(folder) ?? {};
      const needed = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }).flatMap(
        (name) => resolver.installedFolder(name, join(folder, 'package.json')) ?? [],
      );
      for (const next of needed) if (installed.folderOf(join(next, 'package.json'))) found.add(next);
      links.add([id, ...needed.map(idOf)].join(' '));
    }
    this.key = [...links].sort(byText).join();
  }

  readonly fileOf = (module: string): string =>
    join(this.folders.get(copyOf(module)) ?? '', module.slice(copyOf(module).length));

  /** Empty for a file outside the tree. */
  readonly moduleOf = (file: string): string => {
    const folder = this.project.installed.folderOf(file);
    const id = this.ids.get(folder);
    return id ? `${id}/${relativePath(folder, file)}` : '';
  };

  /** Those about the tree's own files. A version's name is no proof of its contents, which may have been patched. */
  portable(observations: Observations): Observations {
    return this.renamed(observations, this.moduleOf).filter(([question]) => /^(?:text|kind|list) ./.test(question));
  }

  local(observations: Observations): Observations {
    return this.renamed(observations, this.fileOf);
  }

  private renamed(observations: Observations, rename: (path: string) => string): Observations {
    return observations.map(([question, stamp]) => {
      const start = question.indexOf(' ') + 1;
      const subject = question.slice(start);
      const isLayout = rename === this.moduleOf && subject.endsWith('node_modules');
      return [(question.slice(0, start) + (isLayout ? '' : rename(subject))) as typeof question, stamp];
    });
  }
}
