/** OpenVEX 0.2.0. Finding no path is never a claim of safety, and nor is an ignore. */
import { randomUUID } from 'node:crypto';
import { groupBy } from '../../classifier/group-by.js';
import {
  REACHES,
  type Ignore,
  type Install,
  type TriagedAdvisory,
  type TriageResult,
} from '../../classifier/triage/result.js';
import { visibleJson } from '../escape.js';
import { someOf } from '../wording.js';
import { aboutStep, stepFor, stepOf } from './upgrades.js';
import { ignoreText, lifelinesOf, remedy } from './wording.js';

const STATUS = {
  reached: 'affected',
  'not-analysed': 'under_investigation',
  'no-path-found': 'under_investigation',
  'development-only': 'under_investigation',
} as const;

/** A bundler ships what a lockfile calls development only, so that word alone is no proof. */
const statusOf = ({ reach, isLeftOut }: Install): string => (isLeftOut ? 'not_affected' : STATUS[reach]);

type Entry = TriagedAdvisory & { ignores?: Ignore[] };

/** Each run is a document of its own, with a new id, so its version stays 1. The schema allows none without a statement. */
export function openVex(result: TriageResult, now: Date): string {
  const { project, malicious, advisories, ignored } = result;
  const entries: Entry[] = [...malicious, ...advisories, ...ignored.filter((each) => each.ehp || isMalware(each))];
  if (entries.length === 0) return '';
  const product = purl(project.name, project.version);
  const document = {
    '@context': 'https://openvex.dev/ns/v0.2.0',
    '@id': `urn:uuid:${randomUUID()}`,
    author: 'ehp-scan',
    timestamp: now.toISOString(),
    version: 1,
    statements: [...groupBy(entries, ({ id }) => id).values()].flatMap((parts) => statementsOn(parts, product, result)),
  };
  return `${visibleJson(document, 2)}\n`;
}

const isMalware = ({ category }: Entry): boolean => category === 'malicious-package';

function purl(name: string, version: string | null): string {
  // A lone surrogate cannot be encoded, and a round trip through UTF-8 replaces it.
  const encode = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
  return `pkg:npm/${name.split('/').map(encode).join('/')}${version === null ? '' : `@${encode(version)}`}`;
}

/** One statement for each status. `parts` are the advisory's open and ignored installs. */
function statementsOn(parts: [Entry, ...Entry[]], product: string, result: TriageResult): object[] {
  const [advisory] = parts;
  const purlOf = (install: Install): string => purl(install.package, install.version);
  const urgentFirst = parts
    .flatMap((part) => part.installs)
    .sort(
      (a, b) =>
        REACHES.indexOf(a.reach) - REACHES.indexOf(b.reach) || Number(a.isLeftOut ?? 0) - Number(b.isLeftOut ?? 0),
    );
  // Copies of one version share a purl, which can have only one status.
  const installs = [...groupBy(urgentFirst, purlOf).values()].map(([mostUrgent]) => mostUrgent);
  const actionOn = (install: Install): string => {
    const step = isMalware(advisory) ? undefined : stepFor(result, install.package);
    return step?.advisories.includes(advisory.id)
      ? `Upgrade ${stepOf(step)}. ${aboutStep(step)}`
      : remedy(advisory, install);
  };
  const sentences = (texts: string[]): string => [...new Set(texts)].join(' ');

  return [...groupBy(installs, (install) => (isMalware(advisory) ? 'affected' : statusOf(install)))].map(
    ([status, members]) => {
      const lifelines = [...new Set(members.flatMap(lifelinesOf))];
      const ignores = parts
        .filter((part) => part.installs.some((each) => members.includes(each)))
        .flatMap((part) => part.ignores ?? []);
      return {
        vulnerability: { name: advisory.id, ...(advisory.aliases.length > 0 && { aliases: advisory.aliases }) },
        products: [{ '@id': product, subcomponents: members.map((install) => ({ '@id': purlOf(install) })) }],
        status,
        status_notes: sentences([
          ...(isMalware(advisory) ? ['The package is malicious.'] : members.map(({ reason }) => reason)),
          ...(lifelines.length > 0 ? [`It comes from ${someOf(lifelines, 5)}.`] : []),
          ...ignores.map((ignore) => `Ignored: ${ignoreText(ignore)}`),
        ]),
        ...(status === 'affected' && {
          action_statement: sentences(members.map(actionOn)),
        }),
        ...(status === 'not_affected' && { justification: 'component_not_present' }),
      };
    },
  );
}
