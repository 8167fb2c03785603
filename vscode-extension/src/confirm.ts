import { commands, Range, Uri, window } from 'vscode';
import { COMMANDS, type Row } from '../../language-server/protocol.js';
import type { Server } from './server.js';

/** The finding of a row in the view; else the one under the cursor; else the one that the user picks. */
export async function confirmFinding(server: Server, row?: Row): Promise<void> {
  const chosen = row?.finding ? row : await choose(findingsIn(await server.lifelines({ waits: true })));
  if (chosen) await commands.executeCommand(COMMANDS.confirm, chosen.finding);
}

function findingsIn(rows: Row[]): Row[] {
  const all = rows.flatMap((row) => (row.finding ? row : findingsIn(row.children)));
  return [...new Map(all.map((row) => [JSON.stringify(row.finding), row])).values()];
}

async function choose(findings: Row[]): Promise<Row | undefined> {
  if (findings.length === 0) return void window.showInformationMessage('ehp-scan has no finding to confirm.');
  const items = findings.map((row) => ({ label: row.label, description: row.description, row }));
  const placeHolder = "Pick a finding. This runs the project's code in a scratch copy.";
  return (
    findings.find(isUnderCursor) ?? (await window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.row
  );
}

function isUnderCursor({ location }: Row): boolean {
  const editor = window.activeTextEditor;
  if (!location || editor?.document.uri.fsPath !== Uri.parse(location.uri).fsPath) return false;
  const { start, end } = location.range;
  return new Range(start.line, start.character, end.line, end.character).contains(editor.selection.active);
}
