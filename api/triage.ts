import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../analyzer/errors.js';
import type { Project } from '../classifier/lockfiles/project.js';
import type { Analysis } from '../classifier/triage/reach.js';
import type { Ignore, TriageResult } from '../classifier/triage/result.js';
import type { TriageSources } from '../classifier/triage/triage.js';
import { noAdvisories, withFilledStore, type DatabaseOptions } from '../classifier/store/open.js';
import type { Config } from '../config/load.js';
import type { ConfirmOptions } from './confirm.js';
import { folderWith, pathsFrom } from '../disk/paths.js';
import type { Scan, ScanOptions } from '../scheduler/scan.js';

export interface TriageOptions extends DatabaseOptions, Pick<ScanOptions, 'cache' | 'config' | 'onProgress'> {
  /** A project's folder, one of its workspaces, or a lockfile. By default the working folder. */
  target?: string | undefined;
  /** In place of those in the project's config. */
  ignore?: Ignore[] | undefined;
  /** RUNS the project, to try each slow input that reaches an advisory. Adds to the config's `confirm` settings. */
  confirm?: boolean | ConfirmOptions | undefined;
}

/** Says which advisories affect a project's locked packages, and which of those can hold a handler from a request. */
export async function triage(options: TriageOptions = {}): Promise<TriageResult> {
  const [{ loadConfig }, { readProject }, { triageProject }] = await Promise.all([
    import('../config/load.js'),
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
  const config = await loadConfig({ targets: [project.folder], config: options.config });
  const ignores = options.ignore ?? config.triage?.ignore ?? [];
  let scanned: Scan | undefined;
  const keep = (scan: Scan): Scan => (scanned = scan);
  const result = await triageProject(project, {
    advisoriesFor,
    analyse: () => analyse(project, { ...options, config }, keep),
    ignores,
    now: new Date(),
  });
  if (!options.confirm || !scanned) return result;
  const { confirmReached } = await import('./triage-confirm.js');
  return confirmReached(result, scanned, { ...config.confirm, ...(options.confirm !== true && options.confirm) });
}

async function analyse(
  { folder, lockfile }: Project,
  { config, cache, onProgress }: Omit<TriageOptions, 'config'> & { config: Config },
  keep: (scan: Scan) => Scan,
): Promise<Analysis> {
  const top = dirname(lockfile);
  if (existsSync(join(top, '.pnp.cjs'))) {
    return {
      failure: "Yarn's Plug'n'Play keeps it zipped: install with nodeLinker: node-modules to have it analysed.",
    };
  }
  if (!folderWith('node_modules', folder)) return { failure: 'The dependencies are not installed.' };

  const { scan } = await import('../scheduler/scan.js');
  try {
    // What a rule or a glob switches off would pass for "no path found".
    const settings = { config: { ...config, rules: {}, ignore: [] }, deps: true, minSeverity: 'low' as const };
    const { result, root } = keep(await scan({ ...settings, targets: [folder], cache, onProgress }));
    const pathOf = pathsFrom(root, top);
    const locate = (path: string): string | undefined => (existsSync(join(top, path)) ? pathOf(path) : undefined);
    return { result, locate };
  } catch (error) {
    if (error instanceof InputError) return { failure: `The scan could not run: ${error.message}.` };
    throw error;
  }
}
