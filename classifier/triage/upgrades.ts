/** Turns the open advisories into one step for each package. */
import semver from 'semver';
import type { Advisory, Affected } from '../advisory.js';
import { groupBy } from '../group-by.js';
import { isWorkspace, type Copy, type Manager } from '../lockfiles/graph.js';
import { affects } from '../ranges.js';
import type { Dependents } from './chains.js';
import { commandFor, type Move } from './commands.js';
import { EFFORTS, type Effort, type TriagedAdvisory, type Upgrade } from './result.js';

export interface Setting {
  manager: Manager;
  dependents: Dependents;
  /** Every advisory about the locked packages: a step must not lead into one. */
  known: Advisory[];
}

/** `open` comes most urgent first, and so do the steps. */
export function upgradesFor(open: TriagedAdvisory[], setting: Setting): Upgrade[] {
  const hits = open.flatMap((advisory) => advisory.installs.map((install) => ({ advisory, install })));
  return [...groupBy(hits, ({ install }) => install.package)].map(([name, own]): Upgrade => {
    const isOwn = (entry: Affected): boolean => entry.package === name && entry.range !== null;
    const entries = new Map(
      setting.known.flatMap(({ id, affected }) => affected.filter(isOwn).map((one) => [id, one])),
    );
    const ids = [...new Set(own.map(({ advisory }) => advisory.id))];
    const from = semver.sort([...new Set(own.map(({ install }) => install.version))], { loose: true });
    const copiesAt = (version: string): Copy[] =>
      setting.dependents.copies.filter((copy) => copy.name === name && copy.version === version);
    const moves = from.flatMap((version) => {
      const to = lowestClear(version, [...entries.values()]);
      return to ? moveOf(copiesAt(version), version, to, setting.dependents) : [];
    });
    const to = semver.rsort(moves.map((move) => move.to))[0] ?? null;
    const ends = from.map((version) => moves.find((move) => move.from === version)?.to ?? version);
    const remains = (id: string): boolean => ends.some((version) => affects(entries.get(id) as Affected, version));
    return {
      package: name,
      from,
      to,
      advisories: ids.filter((id) => !remains(id)),
      remaining: ids.filter(remains),
      through: [...new Set(setting.dependents.directAbove(from.flatMap(copiesAt)).map((copy) => copy.name))],
      reach: own.find(({ advisory }) => advisory.ehp)?.install.reach ?? null,
      effort: EFFORTS.findLast((effort) => moves.some((move) => move.effort === effort)) ?? null,
      command: commandFor(setting.manager, name, moves),
      copies: moves.map(({ from, to, effort }) => ({ from, to, effort })),
    };
  });
}

/** Of the later versions that are named as fixes, the lowest with the fewest advisories, if those are fewer than now. */
export function lowestClear(version: string, entries: Affected[]): string | undefined {
  const faultsOf = (one: string): number => entries.filter((entry) => affects(entry, one)).length;
  const later = semver.sort(entries.flatMap(({ fixes }) => fixes).filter((fix) => semver.gt(fix, version, true)));
  const best = later.reduce((lowest, next) => (faultsOf(next) < faultsOf(lowest) ? next : lowest), version);
  return best === version ? undefined : best;
}

function moveOf(copies: Copy[], from: string, to: string, dependents: Dependents): Move {
  const admits = ({ wants }: Copy): boolean => semver.satisfies(to, wants?.[copies[0]?.name ?? ''] ?? from, true);
  const parents = dependents.parentsOf(copies);
  const holding = parents.filter((parent) => !admits(parent));
  const workspaces = holding.filter(isWorkspace);
  const isOverridden = holding.length > workspaces.length;
  const isBreaking = !semver.satisfies(to, `^${from}`, true);
  const effort: Effort = holding.length === 0 ? 'refresh' : isBreaking ? 'major' : isOverridden ? 'override' : 'bump';
  return { from, to, effort, workspaces, isOverridden, isIndirect: !parents.every(isWorkspace) };
}
