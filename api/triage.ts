import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../analyzer/errors.js';
import type { Project } from '../classifier/lockfiles/project.js';
import type { Analysis, LoadedCopy } from '../classifier/triage/reach.js';
import type { Ignore, TriageResult } from '../classifier/triage/result.js';
import type { TriageSources } from '../classifier/triage/triage.js';
import { noAdvisories, withFilledStore, type DatabaseOptions } from './advisories.js';
import { folderWith, pathsFrom } from './report-paths.js';
import type { ScanOptions } from './scan.js';

export interface TriageOptions extends DatabaseOptions, Pick<ScanOptions, 'cache' | 'onProgress'> {
  /** A project's folder, one of its workspaces, or a lockfile. By default the working folder. */
  target?: string | undefined;
  /** In place of those in the project's config. */
  ignore?: Ignore[] | undefined;
}

/** Says which advisories affect a project's locked packages, and which of those can hold a handler from a request. */
export async function triage(options: TriageOptions = {}): Promise<TriageResult> {
  const [{ readProject }, { triageProject }] = await Promise.all([
    import('../classifier/lockfiles/project.js'),
    import('../classifier/triage/triage.js'),
  ]);
  const project = readProject(options.target ?? '.');
  const advisoriesFor: TriageSources['advisoriesFor'] = (packages) =>
    withFilledStore(options, (store) => {
      const filledAt = store.filledAt();
      if (filledAt === undefined) throw noAdvisories(options);
      return { advisories: store.find({ packages, withdrawn: false }), filledAt };
    });
  const ignores = options.ignore ?? [];
  return triageProject(project, { advisoriesFor, analyse: () => analyse(project, options), ignores, now: new Date() });
}

async function analyse({ folder, lockfile }: Project, { cache, onProgress }: TriageOptions): Promise<Analysis> {
  const top = dirname(lockfile);
  if (existsSync(join(top, '.pnp.cjs'))) {
    return {
      failure: "Yarn's Plug'n'Play keeps it zipped: install with nodeLinker: node-modules to have it analysed.",
    };
  }
  if (!folderWith('node_modules', folder)) return { failure: 'The dependencies are not installed.' };

  const { scan } = await import('./scan.js');
  try {
    const { result, root } = await scan({ targets: [folder], deps: true, minSeverity: 'low', cache, onProgress });
    const pathOf = pathsFrom(root, top);
    const locate = (path: string): string | undefined => (existsSync(join(top, path)) ? pathOf(path) : undefined);
    return { result, loaded: (result.coverage as { dependencies?: LoadedCopy[] }).dependencies ?? [], locate };
  } catch (error) {
    if (error instanceof InputError) return { failure: `The scan could not run: ${error.message}.` };
    throw error;
  }
}
