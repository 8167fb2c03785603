import { MarkupKind, type Hover } from 'vscode-languageserver';
import type { Annotation } from '../reports/ci/annotation.js';
import { escapeMarkdown, markdownCode } from '../reports/escape.js';
import { factsOf, NO_LIFELINE, withCode, type Fact } from '../reports/wording.js';
import type { View } from './view.js';

const isEssential = ({ label }: Fact): boolean => label === 'stall' || label === 'fix';

/** The diagnostic's own message stands above it in the editor, so this does not repeat that. */
export function hoverOf({ finding, at, title }: Annotation, view: View): Hover {
  const [lifeline] = finding.lifelines;
  const facts = [
    { label: 'lifeline', text: lifeline ?? NO_LIFELINE, code: lifeline !== undefined },
    // A hover is cut off after a few lines.
    ...factsOf({ ...finding, confirmation: view.confirmationOf(finding) }, view.report).toSorted(
      (a, b) => Number(isEssential(b)) - Number(isEssential(a)),
    ),
  ];
  const lines = [
    `**${escapeMarkdown(title)}** (${finding.rule}, ${finding.severity} severity)`,
    '',
    ...facts.map(
      ({ label, text, code }) =>
        `- **${label}:** ${code ? markdownCode(text) : withCode(text, escapeMarkdown, markdownCode)}`,
    ),
  ];
  return { range: view.rangeOf(at), contents: { kind: MarkupKind.Markdown, value: lines.join('\n') } };
}
