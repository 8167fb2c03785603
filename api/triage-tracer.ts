/** Gets the code of a project's dependencies before the scan: as it is installed, or else from the registry. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../analyzer/errors.js';
import { isWithin, relativePath } from '../analyzer/project/disk.js';
import { closure, isWorkspace, type Copy } from '../classifier/lockfiles/graph.js';
import type { Project } from '../classifier/lockfiles/project.js';
import type { Outliner } from '../classifier/triage/places.js';
import type { Analysis } from '../classifier/triage/reach.js';
import type { Tracing } from '../classifier/triage/tracing.js';
import type { Releases } from '../corpus/packages/releases.js';
import { cacheFolderFor } from '../scheduler/cache-folder.js';
import { cachingOutliner } from '../scheduler/outliner.js';
import type { Scan } from '../scheduler/scan.js';
import { trace, type TracingOptions } from '../scheduler/tracing.js';

export class Tracer {
  readonly outliner: Outliner;
  scanned: Scan | undefined;
  /** It has read packages that are not installed, so the project cannot be run. */
  hasFetched = false;

  constructor(
    private readonly project: Project,
    private readonly options: TracingOptions,
    private readonly releases: Releases | undefined,
  ) {
    this.outliner = cachingOutliner(options.cache === false ? undefined : cacheFolderFor([project.folder]));
  }

  /** `copies` have an advisory, or lead to one that has. */
  async analyse(copies: Copy[]): Promise<Analysis> {
    const { project, options, releases } = this;
    const names = [...new Set(copies.map(({ name }) => name))].sort();
    try {
      const traced = (this.scanned = await trace(project.folder, names, options));
      const needed = this.neededAmong(copies, traced);
      if (needed.every(({ name, version }) => traced.installed.has(`${name}@${version}`))) return traced;
      if (releases) return await this.fetched(needed, names, releases);
      if (!existsSync(join(dirname(project.lockfile), '.pnp.cjs'))) return traced;
      return {
        failure: "Yarn's Plug'n'Play keeps the dependencies zipped.",
        advice: 'Pass --fetch, or install with nodeLinker: node-modules.',
      };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { failure: `The scan could not run: ${error.message}.`, advice: "Run triage beside the server's source." };
    }
  }

  /** Those under a package that the project's code imports. */
  private neededAmong(copies: Copy[], { imported, servers }: Tracing): Copy[] {
    const wanted = new Set(copies);
    const direct = this.project.workspaces.flatMap((each) => [...each.dependencies, ...each.devDependencies]);
    const used = direct.filter((copy) => wanted.has(copy) && (imported.has(copy.name) || servers.has(copy.name)));
    return [...closure(used, ({ dependencies }) => dependencies.filter((copy) => wanted.has(copy)))];
  }

  private async fetched(needed: Copy[], names: string[], releases: Releases): Promise<Analysis> {
    const { project, options } = this;
    // A package builds itself with the help of its direct dependencies, so those are read too.
    const helped = new Set(
      needed.flatMap((copy) => [
        copy,
        ...(copy.dependencies.some((one) => needed.includes(one)) ? copy.dependencies : []),
      ]),
    );
    const copies = [...helped].filter((copy) => !isWorkspace(copy) && copy.version !== null);
    let done = 0;
    const folders = await releases.install(copies, () =>
      options.onProgress?.({ phase: 'fetching packages', done: ++done, total: copies.length }),
    );
    const { linksOf } = await import('../corpus/packages/releases.js');
    const links = project.workspaces.flatMap((workspace) =>
      Array.from(linksOf(workspace, folders), ([name, folder]): [string, string] => [
        join(dirname(project.lockfile), workspace.folder, 'node_modules', name),
        folder,
      ]),
    );
    const traced = await trace(project.folder, names, { ...options, links: new Map(links) });
    // A fetched file is shown where it would be installed.
    const pathOf = (file: string): string => {
      const [copy, folder] = [...folders].find(([, folder]) => isWithin(folder, file)) ?? [];
      return copy && folder
        ? traced.pathOf(
            join(dirname(project.lockfile), copy.folder ?? join('node_modules', copy.name), relativePath(folder, file)),
          )
        : traced.pathOf(file);
    };
    this.hasFetched = true;
    return { ...traced, pathOf };
  }
}
