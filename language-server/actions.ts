import { CodeActionKind, type CodeAction, type TextEdit } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Annotation } from '../reports/ci/annotation.js';
import { diagnosticOf } from './diagnostics.js';
import type { CheckedFix } from '../live/messages.js';
import type { Paths } from './paths.js';
import { COMMANDS } from './protocol.js';
import type { View } from './view.js';

export function fixAction(fix: CheckedFix, annotation: Annotation, view: View, paths: Paths): CodeAction {
  const uri = paths.uriOf(fix.path);
  const document = TextDocument.create(uri, '', 0, fix.text);
  const edits = fix.edits.map(({ start, end, text }): TextEdit => ({
    range: { start: document.positionAt(start), end: document.positionAt(end) },
    newText: text,
  }));
  return {
    title: fix.title,
    kind: CodeActionKind.QuickFix,
    isPreferred: fix.isPreferred,
    diagnostics: [diagnosticOf(annotation, view)],
    edit: { changes: { [uri]: edits } },
  };
}

export function confirmAction({ finding }: Annotation, view: View): CodeAction {
  const title = `Confirm this ${finding.rule} finding by running the project`;
  return { title, command: { title, command: COMMANDS.confirm, arguments: [view.idOf(finding)] } };
}
