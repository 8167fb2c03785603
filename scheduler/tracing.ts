/** For triage: scans a project for what its requests ask of some packages, and follows each use into their code. */
import { join } from 'node:path';
import type { Progress } from '../analyzer/analyze.js';
import { Cache } from '../analyzer/cache/cache.js';
import { revisionOf } from '../analyzer/cache/revision.js';
import { checksum } from '../analyzer/digest.js';
import { relativePath } from '../analyzer/project/disk.js';
import { Project } from '../analyzer/project/project.js';
import { Files, Snapshot } from '../analyzer/project/snapshot.js';
import type { Observations } from '../analyzer/project/snapshot.js';
import type { Scope } from '../analyzer/project/survey.js';
import type { Answer, Question, Use } from '../analyzer/use.js';
import type { Config } from '../config/load.js';
import type { Followed, Tracing } from '../classifier/triage/tracing.js';
import { groupBy } from '../classifier/group-by.js';
import { cacheFolderFor } from './cache-folder.js';
import { Engine } from './engine.js';
import type { Settings } from './job.js';
import { LibraryTree } from './libraries.js';
import { scopeOf, settingsOf } from './request.js';
import { RETAINED_SOURCE } from './scan.js';
import type { Scan } from './scan.js';

export interface TracingOptions {
  config: Config;
  cache?: boolean | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Folders that are to be taken for links to other folders, whatever the disk has there. */
  links?: ReadonlyMap<string, string>;
}

class LinkedSnapshot extends Snapshot {
  constructor(private readonly links?: ReadonlyMap<string, string>) {
    super();
  }

  override answer(question: Observations[number][0]): ReturnType<Snapshot['answer']> {
    const [, topic, path = ''] = /^(kind|real) (.*)$/s.exec(question) ?? [];
    const target = this.links?.get(path);
    return super.answer(target ? `${topic as 'kind' | 'real'} ${target}` : question);
  }
}

/** All that has been asked of one tree of releases. */
interface Entry {
  observations: Observations;
  answers: Record<string, Answer>;
}

/** `packages` are those that have an advisory, or lead to one. */
export async function trace(folder: string, packages: string[], options: TracingOptions): Promise<Scan & Tracing> {
  const { config, cache = true, onProgress } = options;
  // What a rule or a glob switches off would pass for "no path found".
  const scope = scopeOf([folder], { ...config, ignore: [] });
  const settings: Settings = { ...settingsOf({ deps: false }, { ...config, rules: {} }), usesOf: packages };
  const cacheFolder = cache ? cacheFolderFor(scope.targets) : undefined;
  const snapshot = new LinkedSnapshot(options.links);
  const engine = new Engine(snapshot, { threads: 1, cacheFolder, isLasting: true, retains: RETAINED_SOURCE });
  try {
    const { usages = [], ...analysed } = await engine.scan(scope, settings, { onProgress });
    const follower = new Follower(engine, snapshot, scope, settings, cacheFolder);
    const uses = usages.flatMap((usage) => usage.uses);
    const groups = [...groupBy(uses, ({ copies }) => Object.values(copies).join()).values()];
    const followed: Followed[] = [];
    for (const [done, group] of groups.entries()) {
      onProgress?.({ phase: 'following dependencies', done, total: groups.length });
      followed.push(...(await follower.follow(group)));
    }
    const all = (list: 'imported' | 'running' | 'servers'): Set<string> => new Set(usages.flatMap((one) => one[list]));
    const names = { imported: all('imported'), running: all('running'), servers: all('servers') };
    const installed = follower.installed(usages.flatMap(({ folders }) => folders));
    const pathOf = (file: string): string => relativePath(scope.root, file);
    const sourceOf = (file: string): string | undefined =>
      snapshot.answer(`text ${join(scope.root, file)}`).value as string | undefined;
    return { ...analysed, ...names, sourceOf, root: scope.root, followed, installed, pathOf };
  } finally {
    await engine.close();
  }
}

class Follower {
  private readonly cache?: Cache;
  private readonly layout: Project;

  constructor(
    private readonly engine: Engine,
    private readonly snapshot: Snapshot,
    private readonly scope: Scope,
    private readonly settings: Settings,
    cacheFolder: string | undefined,
  ) {
    const host = { files: new Files(snapshot), lower: () => ({ refusal: 'only manifests are read' }) };
    this.layout = new Project({ ...scope, members: [] }, host);
    if (cacheFolder === undefined) return;
    this.cache = new Cache(join(cacheFolder, 'uses'), revisionOf('analyzer', 'rules', 'scheduler'));
    this.cache.sweep();
  }

  installed(roots: string[]): ReadonlyMap<string, string> {
    return new LibraryTree(this.layout, roots).folders;
  }

  /** The uses all import the same copies. */
  async follow(uses: [Use, ...Use[]]): Promise<Followed[]> {
    const tree = new LibraryTree(this.layout, Object.values(uses[0].copies));
    const { usesOf = [], sizes, thresholds } = this.settings;
    const wanted = [...tree.folders.keys()].filter((id) => usesOf.includes(id.slice(0, id.lastIndexOf('@'))));
    const slot = checksum(JSON.stringify([tree.key, wanted.toSorted(), sizes, thresholds]));
    const stored = JSON.parse(this.cache?.read(slot) ?? 'null') as Entry | null;
    const isValid = stored && this.snapshot.agreesWith(tree.local(stored.observations));
    const { answers, observations }: Entry = isValid ? stored : { answers: {}, observations: [] };

    const open = new Map(uses.map(({ kind, term }) => [keyOf({ kind, term }), { kind, term }]));
    for (const key of open.keys()) if (answers[key]) open.delete(key);
    if (open.size > 0) {
      const analyst = await this.engine.analystHere();
      const outcome = await analyst.answer(this.scope, tree, [...open.values()], this.settings);
      [...open.keys()].forEach((key, index) => (answers[key] = outcome.answers[index] as Answer));
      const seen = [...new Map([...observations, ...tree.portable(outcome.observations)])];
      if (outcome.isSettled) this.cache?.write(slot, JSON.stringify({ answers, observations: seen }));
    }
    return uses.map((use) => ({ use, answer: answers[keyOf(use)] as Answer, folders: tree.folders }));
  }
}

const keyOf = ({ kind, term }: Question): string => checksum(JSON.stringify([kind, term]));
