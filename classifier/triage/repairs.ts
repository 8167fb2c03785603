/** Compares the last faulty release of a package with the first repaired one. */
import semver from 'semver';
import type { Advisory, Affected } from '../advisory.js';
import { affecting, affects } from '../ranges.js';
import type { Repair, Sources } from './places.js';

/** Gives nothing for what cannot be had. */
export interface Registry {
  versionsOf(name: string): Promise<string[]>;
  folderOf(name: string, version: string): Promise<string | undefined>;
}

export class Repairs {
  constructor(
    private readonly registry: Registry,
    private readonly sources: Sources,
  ) {}

  async of(entry: Affected, fixedIn: string): Promise<Repair | undefined> {
    const { package: name } = entry;
    const earlier = (await this.registry.versionsOf(name)).filter(
      (version) => !semver.prerelease(version) && semver.lt(version, fixedIn) && affects(entry, version),
    );
    const [last] = semver.rsort(earlier);
    const [faulty, repaired] = last
      ? await Promise.all([last, fixedIn].map((one) => this.registry.folderOf(name, one)))
      : [];
    return faulty && repaired ? this.sources.repairBetween(faulty, repaired) : undefined;
  }

  /**
   * For an advisory that gives no versions, but whose text names a repaired release: an entry that says whether this
   * version has the code which that release did away with. Nothing, if that cannot be told.
   */
  async settle({ mentions }: Advisory, name: string, version: string): Promise<Affected | undefined> {
    const published = await this.registry.versionsOf(name);
    const fixes = semver.sort(mentions.fixes.filter((fix) => published.includes(fix)));
    const sameLine = fixes.find((fix) => semver.satisfies(version, `^${fix}`));
    const fix = sameLine ?? fixes.find((one) => semver.gt(one, version, true)) ?? fixes.at(-1);
    const repair = fix && (await this.of(affecting(name, ['*'], []), fix));
    const folder = repair && repair.functions.length > 0 && (await this.registry.folderOf(name, version));
    if (!folder) return undefined;
    if (semver.gte(version, fix, true)) return affecting(name, [`>${version} <${fix}`], [fix]);
    // An older release may have the same fault in other words, so only a match settles anything.
    return (await this.sources.holds(folder, repair)) ? affecting(name, [`>=${version} <${fix}`], [fix]) : undefined;
  }
}
