import { DiagnosticSeverity, Range, type Diagnostic } from 'vscode-languageserver';
import type { Annotation } from '../reports/ci/annotation.js';
import { visible, visibleLines } from '../reports/escape.js';
import { CONFIRMATIONS } from '../reports/wording.js';
import type { Fault } from '../live/messages.js';
import { SOURCE } from './protocol.js';
import type { View } from './view.js';

const SEVERITIES = {
  high: DiagnosticSeverity.Error,
  medium: DiagnosticSeverity.Warning,
  low: DiagnosticSeverity.Information,
};

export function diagnosticOf({ finding, at, level, message }: Annotation, view: View): Diagnostic {
  const { rule, trace, related } = finding;
  const confirmation = view.confirmationOf(finding);
  return {
    range: view.rangeOf(at),
    severity: SEVERITIES[level],
    source: SOURCE,
    code: rule,
    message: confirmation ? `${message} When run: ${CONFIRMATIONS[confirmation.status]}.` : message,
    relatedInformation: [...trace, ...related].map((step) => ({
      location: view.locationOf(step),
      message: visible(step.note),
    })),
    data: view.idOf(finding),
  };
}

export const faultDiagnostic = ({ message }: Fault, line: number): Diagnostic => ({
  range: Range.create(line - 1, 0, line, 0),
  severity: DiagnosticSeverity.Error,
  source: SOURCE,
  code: 'configuration',
  message: `Nothing is scanned until this is mended: ${visibleLines(message)}`,
});
