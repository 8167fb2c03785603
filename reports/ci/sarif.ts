import { gzipSync } from 'node:zlib';
import type { Place, Step } from '../../analyzer/result.js';
import type { RuleGuide } from '../../rules/guide.js';
import { visible, visibleJson } from '../escape.js';
import { guideMarkdown } from '../guide/markdown.js';
import { withoutMarkup } from '../guide/prose.js';
import type { Report } from '../report.js';
import { count, factsOf, gapsOf, NO_ENTRY_POINT, shortened } from '../wording.js';
import { annotationsOf, type Annotation } from './annotation.js';

export const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

/** GitHub refuses a whole file that passes any of these. */
export const GITHUB_LIMITS = { results: 25_000, steps: 1000, description: 1024, gzippedBytes: 10_000_000 };

const RESULT_LEVELS = { high: 'error', medium: 'warning', low: 'note' } as const;
const SECURITY_SEVERITIES = { high: '7.5', medium: '5.3', low: '3.1' } as const;

/** SARIF 2.1.0 that GitHub code scanning accepts. What does not fit its limits is dropped, mildest first, and counted. */
export function sarif(report: Report, limits = GITHUB_LIMITS): string {
  const annotations = annotationsOf(report);
  const rules = report.guides.map((guide) => rule(guide, annotations));
  const results = annotations.slice(0, limits.results).map((annotation) => result(annotation, report));

  for (let kept = results.length; ; kept = Math.floor(kept * 0.75)) {
    const run = {
      tool: { driver: { name: 'ehp-scan', semanticVersion: report.version, rules } },
      invocations: [invocation(report, annotations.length - kept)],
      columnKind: 'utf16CodeUnits',
      results: results.slice(0, kept),
    };
    const text = `${visibleJson({ $schema: SCHEMA, version: '2.1.0', runs: [run] })}\n`;
    const fits = Buffer.byteLength(text) <= limits.gzippedBytes || gzipSync(text).length <= limits.gzippedBytes;
    if (fits || kept === 0) return text;
  }
}

function rule(guide: RuleGuide, annotations: Annotation[]): object {
  // GitHub reads a security severity from the rule alone, so a rule takes that of its worst finding.
  const level = annotations.find(({ finding }) => finding.rule === guide.id)?.level ?? 'medium';
  const description = doubleBraces(withoutMarkup(guide.reports));
  return {
    id: guide.id,
    shortDescription: { text: guide.title },
    fullDescription: { text: shortened(description, GITHUB_LIMITS.description) },
    help: {
      text: doubleBraces(withoutMarkup(`${guide.harm}\n\n${guide.advice}`)),
      markdown: guideMarkdown(guide),
    },
    defaultConfiguration: { level: RESULT_LEVELS[level] },
    properties: {
      tags: ['security', 'external/cwe/cwe-400'],
      'security-severity': SECURITY_SEVERITIES[level],
    },
  };
}

function result({ finding, at, message: text, level, fingerprint }: Annotation, report: Report): object {
  const located = (step: Step): object => ({ ...location(step, report), message: message(step.note) });
  const excess = Math.max(0, finding.trace.length - GITHUB_LIMITS.steps);
  const steps = finding.trace.toSpliced(GITHUB_LIMITS.steps / 2, excess).map((step) => ({ location: located(step) }));
  const related = [
    ...(at === finding ? [] : [{ ...finding, note: 'the slow code' }]),
    ...(finding.changes ?? []).filter((change) => change !== at),
    ...finding.related,
  ].slice(0, GITHUB_LIMITS.steps - 1);
  const { severity, confidence, access, cause, handler, lifelines, cost } = finding;
  return {
    ruleId: finding.rule,
    level: RESULT_LEVELS[level],
    message: message(text, ...factsOf(finding, report).map((fact) => `${fact.label}: ${fact.text}`)),
    locations: [location(at, report)],
    partialFingerprints: { primaryLocationLineHash: fingerprint },
    ...(steps.length > 0 && { codeFlows: [{ threadFlows: [{ locations: steps }] }] }),
    relatedLocations: related.map((step, index) => ({ id: index + 1, ...located(step) })),
    properties: { severity, confidence, access, cause, handler, lifelines, estimateMs: cost.estimateMs },
  };
}

export const uriOf = (path: string): string => visible(path).split('/').map(encodeURIComponent).join('/');

function location({ file, line, column, endLine, endColumn }: Place, { pathOf }: Report): object {
  return {
    physicalLocation: {
      artifactLocation: { uri: uriOf(pathOf(file)), uriBaseId: '%SRCROOT%' },
      region: { startLine: line, startColumn: column, endLine, endColumn },
    },
  };
}

function invocation(report: Report, dropped: number): object {
  const warnings = [
    ...(report.result.lifelines.length === 0 ? [NO_ENTRY_POINT] : []),
    ...(dropped > 0 ? [`Left out to fit GitHub's limits: the mildest ${count(dropped, 'finding')}.`] : []),
    ...gapsOf(report).map(({ kind, where, reason }) => `${kind}: ${where}: ${reason}`),
  ];
  return {
    executionSuccessful: true,
    toolExecutionNotifications: warnings.map((warning) => ({ level: 'warning', message: message(warning) })),
  };
}

/** In a SARIF message `[a](b)` is a link and `{0}` a placeholder. */
export function message(...lines: string[]): { text: string } {
  return { text: lines.map((line) => doubleBraces(visible(line).replace(/[\\[\]]/g, '\\$&'))).join('\n') };
}

const doubleBraces = (text: string): string => text.replace(/[{}]/g, '$&$&');
