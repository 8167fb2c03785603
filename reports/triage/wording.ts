/** What the formats for people say, as plain text that is not yet escaped. */
import type { Confirmation } from '../../analyzer/result.js';
import { CATEGORIES } from '../../classifier/advisory.js';
import { groupBy } from '../../classifier/group-by.js';
import {
  REACHES,
  type Ignore,
  type Install,
  type Reach,
  type TriagedAdvisory,
  type TriageResult,
} from '../../classifier/triage/result.js';
import { advisories, VECTOR_NAMES } from '../advisories/wording.js';
import { CONFIRMATIONS, count, duration, keepEnds, number, shortened, someOf, stall } from '../wording.js';

export const REACH_NAMES: Record<Reach, string> = {
  reached: 'reached',
  'not-analysed': 'not analysed',
  'no-path-found': 'no path found',
  'development-only': 'development only',
};

export type Tone = 'high' | 'medium' | 'low' | 'muted';

export const TONES: Record<Reach, Tone> = {
  reached: 'high',
  'not-analysed': 'medium',
  'no-path-found': 'low',
  'development-only': 'muted',
};

export interface Section {
  title: string;
  tone: Tone;
  advisories: TriagedAdvisory[];
}

export interface Fact {
  label: string;
  text: string;
}

const MOST = { chains: 3, findings: 2, functions: 4, names: 5, title: 200 };

/** Malicious packages, then the EHP advisories by reach. */
export function sectionsOf(result: TriageResult): Section[] {
  const byReach = REACHES.map((reach) => ({
    title: REACH_NAMES[reach].replace(/^./, (letter) => letter.toUpperCase()),
    tone: TONES[reach],
    advisories: result.advisories.filter((advisory) => advisory.reach === reach),
  }));
  const malicious: Section = { title: 'Malicious packages', tone: 'high', advisories: result.malicious };
  return [malicious, ...byReach].filter((section) => section.advisories.length > 0);
}

export const titleOf = ({ title }: Pick<TriagedAdvisory, 'title'>): string => shortened(title, MOST.title);

export const copyName = (install: Pick<Install, 'package' | 'version'>): string =>
  `${install.package}@${install.version}`;

/** `ReDoS, rated high` */
export function kindOf({ vector, category, severity, confidence }: TriagedAdvisory): string {
  const kind = vector ? VECTOR_NAMES[vector] : CATEGORIES[category];
  return [confidence === 'low' ? `perhaps ${kind}` : kind, severity && `rated ${severity}`].filter(Boolean).join(', ');
}

export const lifelinesOf = ({ findings, calls = [] }: Install): string[] =>
  [...findings, ...calls].flatMap(({ lifelines }) => lifelines);

export function remedy({ category }: TriagedAdvisory, { package: name, fixedIn }: Install): string {
  if (category === 'malicious-package')
    return `Remove this version of ${name}, and change every secret that it could have read.`;
  return fixedIn === null
    ? `The advisory names no fixed version of ${name}.`
    : `This advisory is fixed in ${name} ${fixedIn}.`;
}

/** `pathOf` turns a path from the triaged folder into the one to show. */
export function factsOf(advisory: TriagedAdvisory, install: Install, pathOf = (file: string): string => file): Fact[] {
  const { reach, reason, findings, chains, calls = [] } = install;
  const stalls = findings.slice(0, MOST.findings).map(({ lifelines, file, line, cost, confirmation }) => {
    const trial = confirmation ? `; ${trialText(confirmation)}` : '';
    return `${someOf(lifelines, 2)} ${lifelines.length > 1 ? 'reach' : 'reaches'} ${pathOf(file)}:${line}, and can stall ${stall(cost).replace(/^(about|under)/, 'for $1')}${trial}`;
  });
  const called = calls.slice(0, findings.length > 0 ? 0 : MOST.findings).map(({ lifelines, file, line, functions }) => {
    const names = keepEnds(functions.map(({ name }) => name).filter(Boolean), MOST.functions, () => '…');
    const end = functions.slice(-1).map((last) => ` (${pathOf(last.file)}:${last.line})`);
    return `${someOf(lifelines, 2)}, from ${pathOf(file)}:${line}: ${names.join(' > ') || 'a function'}${end.join('')}`;
  });
  const routes = chains
    .slice(0, MOST.chains)
    .map((names) => (names.length === 1 ? 'a direct dependency' : names.join(' > ')));
  if (chains.length > MOST.chains) routes.push('and others, which the JSON report lists');
  const isExplained = advisory.ehp && reach !== 'development-only';
  const listed = (label: string, texts: string[]): Fact[] =>
    texts.map((text, index) => ({ label: index === 0 ? label : '', text }));
  return [
    ...listed('path', [...stalls, ...called]),
    ...listed('why', isExplained ? [reason] : []),
    ...listed('via', routes),
    ...listed('fix', [remedy(advisory, install)]),
  ];
}

function trialText({ status, reason, ms, cutOff }: Confirmation): string {
  const detail = ms === undefined ? reason : `it held for ${cutOff ? 'over ' : ''}${duration(ms)}`;
  return [CONFIRMATIONS[status], detail].filter(Boolean).join(': ');
}

export function verdict({ advisories: all, malicious, project }: TriageResult): string {
  const counts = REACHES.flatMap((reach) => {
    const amount = all.filter((advisory) => advisory.reach === reach).length;
    return amount > 0 ? `${number(amount)} ${REACH_NAMES[reach]}` : [];
  });
  const where = `the ${count(project.packages, 'package')} of ${project.lockfile}`;
  const ehp =
    all.length === 0
      ? `No EHP advisory to report in ${where}.`
      : `${advisories(all.length, 'EHP')} in ${where}: ${counts.join(', ')}.`;
  const copies = [...new Set(malicious.flatMap((advisory) => advisory.installs.map(copyName)))];
  return copies.length === 0 ? ehp : `Malicious: ${copies.join(', ')}. ${ehp}`;
}

export const ignoreText = ({ reason, until, path }: Ignore): string =>
  [reason, path && `(through ${path})`, until && `(until ${until})`].filter(Boolean).join(' ');

/** What is not listed in full: the other advisories, the ignored ones, those that could not be matched, and the notes. */
export function remarksOn({ others, ignored, unversioned, notes }: TriageResult): string[] {
  const kinds = [...groupBy(others, (advisory) => advisory.category)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([category, members]) => `${category} ${number(members.length)}`);
  const unsure = others.filter(({ category, confidence }) => category === 'denial-of-service' && confidence === 'low');
  const unmatched = unversioned.filter(({ category }) => category !== 'malicious-package');
  const names = (list: { package: string }[]): string =>
    someOf([...new Set(list.map((each) => each.package))], MOST.names);
  return [
    ...(others.length > 0
      ? [`Not EHP, but also affecting this project: ${advisories(others.length)} (${kinds.join(', ')}).`]
      : []),
    ...(unsure.length > 0
      ? [
          `Denial of service that does not say how, and so may be a stall: ${someOf(
            unsure.map((each) => `${each.id} in ${each.package}`),
            MOST.names,
          )}.`,
        ]
      : []),
    ...unversioned
      .filter((each) => !unmatched.includes(each))
      .map((each) => `${each.id} calls ${each.package} malicious, and gives no versions: check yours.`),
    ...(unmatched.length > 0
      ? [
          `Not matched, for lack of versions: ${advisories(new Set(unmatched.map(({ id }) => id)).size)} about ${names(unmatched)}.${unmatched.some(({ ehp }) => ehp) ? ' With --fetch, triage settles those whose text names a repaired release.' : ''}`,
        ]
      : []),
    ...ignored.map((each) => {
      const malice = each.category === 'malicious-package' ? 'malicious ' : '';
      return `Ignored ${each.id} in ${malice}${someOf(each.installs.map(copyName), MOST.names)}: ${each.ignores.map(ignoreText).join('; ')}`;
    }),
    ...notes,
  ];
}
