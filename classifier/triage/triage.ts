/** Matches advisories to a project's locked packages, and ranks them by whether input gets there. */
import { basename } from 'node:path';
import pMap from 'p-map';
import semver from 'semver';
import { relativePath } from '../../analyzer/project/disk.js';
import { ADVISORY_SEVERITIES, type Advisory, type Affected } from '../advisory.js';
import { groupBy } from '../group-by.js';
import type { Copy } from '../lockfiles/graph.js';
import type { Project } from '../lockfiles/project.js';
import { compareText } from '../merge.js';
import { affects, joinByPackage, smallestFix } from '../ranges.js';
import { Dependents, type Chain } from './chains.js';
import { stallRank } from './evidence.js';
import { hasEnded, isAbout, namesOnPath } from './ignores.js';
import { Sources, type Outliner } from './places.js';
import { DEVELOPMENT_ONLY, NO_LIFELINE, NOT_INSTALLED, notAnalysed, reachOf, type Analysis } from './reach.js';
import { Repairs, type Registry } from './repairs.js';
import { REACHES, type Ignore, type Install, type TriagedAdvisory, type TriageResult } from './result.js';
import { upgradesFor } from './upgrades.js';

export interface TriageSources {
  /** The advisories in force that name any of these packages, and when the database last took in any. */
  advisoriesFor(packages: string[]): Promise<{ advisories: Advisory[]; filledAt: string }>;
  /** Called at most once, and only if an EHP advisory matches, with the copies that have one or lead to one. */
  analyse(copies: Copy[]): Promise<Analysis>;
  outliner: Outliner;
  /** If given, releases are compared. */
  registry?: Registry | undefined;
  ignores: Ignore[];
  now: Date;
}

/** One installed copy. pnpm and Bun may list it several times, once for each set of peers or each nesting. */
type Twins = [Copy, ...Copy[]];

interface Hit {
  twins: Twins;
  entry: Affected;
  version: string;
  fixedIn: string | null;
}

const MOST_CHAINS = 20;
const STALE_DAYS = 30;

export async function triageProject(project: Project, sources: TriageSources): Promise<TriageResult> {
  const dependents = new Dependents(project.workspaces);
  const installed = [
    ...groupBy(dependents.copies, ({ name, version, folder }) => `${name}@${version} ${folder}`).values(),
  ];
  const byName = groupBy(installed, ([copy]) => copy.name);
  const { advisories: stored, filledAt } = await sources.advisoriesFor([...byName.keys()]);
  const code = new Sources(sources.outliner);
  const repairs = sources.registry && new Repairs(sources.registry, code);
  const candidates = repairs ? await pMap(stored, (one) => settled(one, byName, repairs), { concurrency: 4 }) : stored;
  const matches = candidates
    .map((advisory) => ({ advisory, hits: hitsOf(advisory, byName) }))
    .filter(({ hits }) => hits.length > 0);
  const faulty = matches.flatMap(({ advisory, hits }) => (advisory.ehp ? hits.flatMap(({ twins }) => twins) : []));
  const analysis = faulty.length > 0 ? await sources.analyse(dependents.withAllAbove(faulty)) : undefined;

  const installOf = async ({ vector, mentions }: Advisory, hit: Hit, chains: Chain[]): Promise<Install> => {
    const { twins, entry, version, fixedIn } = hit;
    const [copy] = twins;
    const isDev = chains.every((chain) => chain.isDev);
    const untraced = isDev ? DEVELOPMENT_ONLY : notAnalysed('Only faults that can hold a handler are traced.');
    const subject = vector && {
      id: idOf(copy),
      vector,
      isDev,
      heads: [...new Set(chains.map(({ head }) => head))],
      above: dependents.withAllAbove(twins).map(({ name }) => name),
      locate: async (folder: string) =>
        code.placeIn(
          folder,
          mentions.names,
          vector === 'redos',
          fixedIn ? await repairs?.of(entry, fixedIn) : undefined,
        ),
    };
    const { reach, reason, ...evidence } = subject && analysis ? await reachOf(subject, analysis) : untraced;
    const names = chains.slice(0, MOST_CHAINS).map((chain) => chain.names);
    return {
      package: copy.name,
      version,
      fixedIn,
      reach,
      reason,
      folder: copy.folder ?? null,
      chains: names,
      ...evidence,
    };
  };

  const inForce = sources.ignores.filter((ignore) => !hasEnded(ignore, sources.now));
  const open: TriagedAdvisory[] = [];
  const ignored: TriageResult['ignored'] = [];
  for (const { advisory, hits } of matches) {
    const ignores = inForce.filter((ignore) => isAbout(ignore, advisory));
    const barred = ignores.flatMap(({ path }) => (path === undefined ? [] : [namesOnPath(path)]));
    const installs: Record<'open' | 'ignored', Install[]> = { open: [], ignored: [] };
    for (const hit of hits) {
      const chains = barred.length < ignores.length ? [] : dependents.chainsTo(hit.twins, barred);
      if (chains.length > 0) installs.open.push(await installOf(advisory, hit, chains));
      else installs.ignored.push(await installOf(advisory, hit, dependents.chainsTo(hit.twins)));
    }
    open.push(...triaged(advisory, installs.open));
    ignored.push(...triaged(advisory, installs.ignored).map((each) => ({ ...each, ignores })));
  }
  open.sort(byUrgency);

  const isMalicious = ({ category }: TriagedAdvisory): boolean => category === 'malicious-package';
  const unmatchable = candidates.filter(({ affected }) => affected.some((entry) => entry.range === null));
  const ignorable = [...matches.map(({ advisory }) => advisory), ...unmatchable];
  const lockfile = relativePath(project.folder, project.lockfile);
  const advisories = open.filter((each) => each.ehp);
  const others = open.filter((each) => !each.ehp && !isMalicious(each));
  const unranked = analysis && whyUnranked(advisories, analysis);
  return {
    schemaVersion: 1,
    project: { name: project.name, version: project.version, lockfile, packages: installed.length },
    ...(unranked && { unranked }),
    upgrades: upgradesFor([...advisories, ...others], { manager: project.manager, dependents, known: candidates }),
    advisories,
    malicious: open.filter(isMalicious),
    others,
    ignored: ignored.sort(byUrgency),
    unversioned: unversionedAmong(candidates, byName, inForce),
    notes: [
      ...noteOnAge(filledAt, sources.now),
      ...project.unread.map(
        (file) => `${basename(file)} was not read, because ${basename(lockfile)} was. Name it to triage it.`,
      ),
      ...sources.ignores.flatMap((ignore) => noteOn(ignore, ignorable, sources.now)),
    ],
  };
}

const idOf = ({ name, version }: Copy): string => `${name}@${version}`;

function whyUnranked(advisories: TriagedAdvisory[], analysis: Analysis): string | undefined {
  const held = ({ failure }: { failure: string }): boolean =>
    advisories.some(({ installs }) => installs.some(({ reason }) => reason === failure));
  const cause = ('failure' in analysis ? [analysis] : [NO_LIFELINE, NOT_INSTALLED]).find(held);
  const why = cause === NOT_INSTALLED ? 'Packages are not installed at their locked versions.' : cause?.failure;
  return cause && `Triage could not rank the advisories that are not analysed. ${why} ${cause.advice}`;
}

/** An EHP advisory that gives no versions gets them, if a comparison of releases settles every locked one. */
async function settled(advisory: Advisory, byName: Map<string, Twins[]>, repairs: Repairs): Promise<Advisory> {
  if (advisory.mentions.fixes.length === 0) return advisory;
  const settle = async (entry: Affected): Promise<Affected[]> => {
    const locked = entry.range === null ? (byName.get(entry.package) ?? []) : [];
    const versions = new Set(locked.flatMap(([{ version }]) => semver.valid(version) ?? []));
    const found = await pMap(versions, (version) => repairs.settle(advisory, entry.package, version), {
      concurrency: 1,
    });
    const known = found.filter((one) => one !== undefined);
    return [...joinByPackage(known), ...(known.length === 0 || known.length < found.length ? [entry] : [])];
  };
  return { ...advisory, affected: (await pMap(advisory.affected, settle, { concurrency: 1 })).flat() };
}

function hitsOf({ affected }: Advisory, byName: Map<string, Twins[]>): Hit[] {
  return affected.flatMap((entry) =>
    (byName.get(entry.package) ?? []).flatMap((twins) => {
      const [{ version }] = twins;
      return version !== null && affects(entry, version)
        ? [{ twins, entry, version, fixedIn: smallestFix(entry, version) }]
        : [];
    }),
  );
}

/** Nothing, if there is no install. */
function triaged(advisory: Advisory, unsorted: Install[]): TriagedAdvisory[] {
  const installs = unsorted.toSorted(
    (a, b) =>
      byReach(a, b) || compareText(`${a.package} ${a.version} ${a.folder}`, `${b.package} ${b.version} ${b.folder}`),
  );
  if (!installs[0]) return [];
  const { package: name, version, fixedIn, reach } = installs[0];
  const { id, aliases, title, url, severity, cwes, published, modified, sources } = advisory;
  const { category, ehp, vector, confidence, evidence } = advisory;
  const facts = { aliases, title, url, severity, cwes, published, modified, sources };
  return [
    { id, package: name, version, fixedIn, reach, ...facts, category, ehp, vector, confidence, evidence, installs },
  ];
}

function byReach(a: Install, b: Install): number {
  return REACHES.indexOf(a.reach) - REACHES.indexOf(b.reach) || stallRank(b.findings[0]) - stallRank(a.findings[0]);
}

function byUrgency(a: TriagedAdvisory, b: TriagedAdvisory): number {
  const rating = ({ severity }: TriagedAdvisory): number => ADVISORY_SEVERITIES.indexOf(severity ?? 'medium');
  const [first, second] = [a.installs[0], b.installs[0]];
  return (
    (first && second && byReach(first, second)) ||
    rating(b) - rating(a) ||
    compareText(a.package, b.package) ||
    compareText(a.id, b.id)
  );
}

function unversionedAmong(
  advisories: Advisory[],
  byName: Map<string, unknown>,
  ignores: Ignore[],
): TriageResult['unversioned'] {
  return advisories
    .filter((advisory) => !ignores.some((ignore) => isAbout(ignore, advisory)))
    .flatMap(({ id, title, category, ehp, affected }) =>
      affected
        .filter((entry) => entry.range === null && byName.has(entry.package))
        .map((entry) => ({ id, title, category, ehp, package: entry.package })),
    )
    .sort((a, b) => compareText(a.package, b.package) || compareText(a.id, b.id));
}

function noteOn(ignore: Ignore, ignorable: Advisory[], now: Date): string[] {
  if (!ignorable.some((advisory) => isAbout(ignore, advisory))) {
    return [`The ignore of ${ignore.id} matches nothing in this project.`];
  }
  return hasEnded(ignore, now) ? [`The ignore of ${ignore.id} ended on ${ignore.until}.`] : [];
}

function noteOnAge(filledAt: string, now: Date): string[] {
  const days = Math.floor((now.getTime() - Date.parse(filledAt)) / 86_400_000);
  return days < STALE_DAYS
    ? []
    : [`The database has had nothing new for ${days} days: run "ehp-scan advisories sync".`];
}
