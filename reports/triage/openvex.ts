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
import { ignoreText, remedy } from './wording.js';

const STATUS = {
  reached: 'affected',
  'not-analysed': 'under_investigation',
  'no-path-found': 'under_investigation',
  'development-only': 'not_affected',
} as const;

type Entry = TriagedAdvisory & { ignores?: Ignore[] };

/** Each run is a document of its own, with a new id, so its version stays 1. */
export function openVex({ project, malicious, advisories, ignored }: TriageResult, now: Date): string {
  const entries: Entry[] = [...malicious, ...advisories, ...ignored.filter((each) => each.ehp || isMalware(each))];
  const product = purl(project.name, project.version);
  const document = {
    '@context': 'https://openvex.dev/ns/v0.2.0',
    '@id': `urn:uuid:${randomUUID()}`,
    author: 'ehp-scan',
    timestamp: now.toISOString(),
    version: 1,
    statements: [...groupBy(entries, ({ id }) => id).values()].flatMap((parts) => statementsOn(parts, product)),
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
function statementsOn(parts: [Entry, ...Entry[]], product: string): object[] {
  const [advisory] = parts;
  const purlOf = (install: Install): string => purl(install.package, install.version);
  const urgentFirst = parts
    .flatMap((part) => part.installs)
    .sort((a, b) => REACHES.indexOf(a.reach) - REACHES.indexOf(b.reach));
  // Copies of one version share a purl, which can have only one status.
  const installs = [...groupBy(urgentFirst, purlOf).values()].map(([mostUrgent]) => mostUrgent);
  const sentences = (texts: string[]): string => [...new Set(texts)].join(' ');

  return [...groupBy(installs, ({ reach }) => (isMalware(advisory) ? 'affected' : STATUS[reach]))].map(
    ([status, members]) => {
      const lifelines = [
        ...new Set(members.flatMap(({ findings }) => findings.flatMap((finding) => finding.lifelines))),
      ];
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
          action_statement: sentences(members.map((install) => remedy(advisory, install))),
        }),
        ...(status === 'not_affected' && { justification: 'component_not_present' }),
      };
    },
  );
}
