import type { AdvisorySeverity } from '../../classifier/advisory.js';
import { groupBy } from '../../classifier/group-by.js';
import type { CallChain, Install, TriagedAdvisory, TriageResult } from '../../classifier/triage/result.js';
import { GITHUB_LIMITS, message, SCHEMA, uriOf } from '../ci/sarif.js';
import { visibleJson } from '../escape.js';
import { shortened } from '../wording.js';
import { aboutStep, stepFor, stepOf } from './upgrades.js';
import { copyName, factsOf, kindOf, REACH_NAMES, titleOf } from './wording.js';

export interface Repository {
  version: string;
  /** The text of the lockfile. */
  lockfile: string;
  /** Turns a path from the triaged folder into one from the repository's root. */
  pathOf(file: string): string;
}

const LEVELS = { reached: 'error', 'not-analysed': 'warning', 'no-path-found': 'note', 'development-only': 'note' };
const SECURITY_SEVERITIES: Record<AdvisorySeverity, string> = {
  low: '3.1',
  medium: '5.3',
  high: '7.5',
  critical: '9.1',
};

/**
 * A rule for each advisory, and a result for each affected version, on its line of the lockfile. It has no
 * `primaryLocationLineHash`: GitHub's uploader computes the one that it wants.
 */
export function triageSarif(result: TriageResult, repository: Repository): string {
  const advisories = [...result.malicious, ...result.advisories];
  const lines = repository.lockfile.split(/\r\n?|\n/);
  const results = advisories.flatMap((advisory) =>
    [...groupBy(advisory.installs, copyName).values()].map(([install]) => ({
      ruleId: advisory.id,
      level: advisory.ehp ? LEVELS[install.reach] : 'error',
      message: message(...sentencesOn(advisory, install, result, repository)),
      locations: [located(result.project.lockfile, lineOf(install, lines), repository)],
      ...(install.calls?.[0] && { codeFlows: [flowOf(install.calls[0], repository)] }),
      properties: { package: install.package, version: install.version, reach: install.reach },
    })),
  );
  const warnings = [...(result.unranked ? [result.unranked] : []), ...result.notes];
  const run = {
    tool: { driver: { name: 'ehp-scan triage', semanticVersion: repository.version, rules: advisories.map(rule) } },
    invocations: [
      {
        executionSuccessful: true,
        toolExecutionNotifications: warnings.map((warning) => ({ level: 'warning', message: message(warning) })),
      },
    ],
    results,
    properties: { upgrades: result.upgrades },
  };
  return `${visibleJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] })}\n`;
}

function rule(advisory: TriagedAdvisory): object {
  const { id, url, severity } = advisory;
  const title = titleOf(advisory) || id;
  return {
    id,
    shortDescription: message(title),
    fullDescription: message(shortened(`${title} (${kindOf(advisory)})`, GITHUB_LIMITS.description / 2)),
    help: message(url ?? title),
    properties: { tags: ['security'], 'security-severity': SECURITY_SEVERITIES[severity ?? 'medium'] },
  };
}

function sentencesOn(
  advisory: TriagedAdvisory,
  install: Install,
  result: TriageResult,
  { pathOf }: Repository,
): string[] {
  const step = advisory.ehp ? stepFor(result, install.package) : undefined;
  return [
    ...(step ? [`${stepOf(step)}. ${aboutStep(step)}`, ...(step.command ? [`Run: ${step.command}`] : [])] : []),
    `${copyName(install)}: ${advisory.ehp ? REACH_NAMES[install.reach] : 'malicious'}`,
    ...factsOf(advisory, install, pathOf).map(({ label, text }) => `${label || 'and'}: ${text}`),
  ];
}

/** Every lockfile has a line that names the package, with its version there or on the next. */
function lineOf({ package: name, version }: Install, lines: string[]): number {
  const names = (line: string): boolean =>
    line.split(/[\s"':,]+|@(?=[^/]*$)|node_modules\//).some((word) => word.replace(/^\//, '') === name);
  const exact = lines.findIndex(
    (line, at) =>
      line.includes(name) && names(line) && `${line}${lines[at + 1]}`.includes(version) && !/^\s*"[^"]*": "/.test(line),
  );
  return 1 + Math.max(0, exact >= 0 ? exact : lines.findIndex((line) => line.includes(name)));
}

function flowOf({ lifelines, file, line, functions }: CallChain, repository: Repository): object {
  const steps = [{ file, line, name: lifelines[0] ?? '' }, ...functions];
  const locations = steps.map((step) => ({
    location: { ...located(step.file, step.line, repository), message: message(step.name || 'a function') },
  }));
  return { threadFlows: [{ locations }] };
}

const located = (file: string, line: number, { pathOf }: Repository): object => ({
  physicalLocation: {
    artifactLocation: { uri: uriOf(pathOf(file)), uriBaseId: '%SRCROOT%' },
    region: { startLine: line, startColumn: 1, endLine: line, endColumn: 2 },
  },
});
