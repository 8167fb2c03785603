import { noAdvisories, withFilledStore, type DatabaseOptions } from '../classifier/store/open.js';
import type { Ignore, TriageResult } from '../classifier/triage/result.js';
import type { TriageSources } from '../classifier/triage/triage.js';
import type { ScanOptions } from '../scheduler/scan.js';
import type { ConfirmOptions } from './confirm.js';

export interface TriageOptions extends DatabaseOptions, Pick<ScanOptions, 'cache' | 'config' | 'onProgress'> {
  /** A project's folder, one of its workspaces, or a lockfile. By default the working folder. */
  target?: string | undefined;
  /** In place of those in the project's config. */
  ignore?: Ignore[] | undefined;
  /** Downloads the packages that matter and are not installed, and the releases on both sides of each fix. Runs none. */
  fetch?: boolean | undefined;
  /** RUNS the project, to try each slow input that reaches an advisory. Adds to the config's `confirm` settings. */
  confirm?: boolean | ConfirmOptions | undefined;
}

/** Says which advisories affect a project's locked packages, and which of those can hold a handler from a request. */
export async function triage(options: TriageOptions = {}): Promise<TriageResult> {
  const [{ loadConfig }, { readProject }, { triageProject }, { Tracer }] = await Promise.all([
    import('../config/load.js'),
    import('../classifier/lockfiles/project.js'),
    import('../classifier/triage/triage.js'),
    import('./triage-tracer.js'),
  ]);
  const project = readProject(options.target ?? '.');
  const advisoriesFor: TriageSources['advisoriesFor'] = (packages) =>
    withFilledStore(options, (store) => {
      const filledAt = store.filledAt();
      if (filledAt === undefined) throw noAdvisories(options);
      return { advisories: store.find({ packages, withdrawn: false }), filledAt };
    });
  const config = await loadConfig({ targets: [project.folder], config: options.config });
  const releases = options.fetch
    ? new (await import('../corpus/packages/releases.js')).Releases(project.folder)
    : undefined;
  const tracer = new Tracer(project, { ...options, config }, releases);
  const result = await triageProject(project, {
    advisoriesFor,
    analyse: (copies) => tracer.analyse(copies),
    outliner: tracer.outliner,
    registry: releases,
    ignores: options.ignore ?? config.triage?.ignore ?? [],
    now: new Date(),
  }).finally(() => releases?.remove());
  result.notes.push(...Array.from(releases?.failures ?? [], (failure) => `--fetch ${failure}.`));
  if (options.confirm && tracer.hasFetched)
    result.notes.push('Nothing was confirmed: the dependencies are not installed.');
  if (!options.confirm || tracer.hasFetched || !tracer.scanned) return result;
  const { confirmReached } = await import('./triage-confirm.js');
  return confirmReached(result, tracer.scanned, {
    ...config.confirm,
    ...(options.confirm !== true && options.confirm),
  });
}
