/** The answers to an editor's questions. Each waits for a scan that knows the text that it is about. */
import type {
  CodeAction,
  CodeActionParams,
  CodeLens,
  CodeLensParams,
  Hover,
  HoverParams,
  Range,
} from 'vscode-languageserver';
import type { Annotation } from '../reports/ci/annotation.js';
import { count } from '../reports/wording.js';
import { confirmAction, fixAction } from './actions.js';
import type { Folder } from '../live/folder.js';
import { hoverOf } from './hover.js';
import { lensesIn, rowsOf } from './lifelines.js';
import { SOURCE, type Row } from './protocol.js';
import type { Session } from './session.js';
import type { View } from './view.js';

/** Each fix costs a scan, and a selection can hold any number of findings. */
const MOST_FINDINGS_FIXED = 5;

interface Found {
  folder: Folder;
  view: View;
  annotations: Annotation[];
}

export class Features {
  constructor(private readonly session: Session) {}

  async hover({ textDocument, position }: HoverParams): Promise<Hover | null> {
    const found = await this.#findingsAt(textDocument.uri, { start: position, end: position });
    return found?.annotations[0] ? hoverOf(found.annotations[0], found.view) : null;
  }

  async codeActions({ textDocument, range, context }: CodeActionParams, isTrusted: boolean): Promise<CodeAction[]> {
    if (context.only && !context.only.some((kind) => kind === '' || kind === 'quickfix')) return [];
    const ours = context.diagnostics.filter(({ source }) => source === SOURCE);
    const found = await this.#findingsAt(textDocument.uri, range, ours.length > 0);
    if (!found) return [];
    const { folder, view, annotations } = found;
    const actions = annotations.slice(0, MOST_FINDINGS_FIXED).map(async (annotation) => {
      const fixes = await folder.fixesFor(annotation.finding.fingerprint);
      return [
        ...fixes.map((fix) => fixAction(fix, annotation, view, this.session.paths)),
        ...(isTrusted && !context.only ? [confirmAction(annotation, view)] : []),
      ];
    });
    return (await Promise.all(actions)).flat();
  }

  async codeLenses({ textDocument }: CodeLensParams): Promise<CodeLens[]> {
    const path = this.session.pathOf(textDocument.uri);
    if (path === undefined) return [];
    const [folder] = this.session.foldersOf(path);
    await folder?.current();
    const [view, which] = [folder && this.session.viewOf(folder), folder && this.session.codeLenses.get(folder)];
    return view && which !== 'off' ? lensesIn(path, view, which === 'stalls') : [];
  }

  async lifelines(waits = false): Promise<Row[]> {
    if (waits) await Promise.all(this.session.folders.map((folder) => folder.current()));
    return this.session.folders.flatMap((folder): Row[] => {
      const view = this.session.viewOf(folder);
      if (!view) return [];
      const { uri: id, name: label } = folder.place;
      const { lifelineCount, annotations } = view.report;
      const description = count(lifelineCount, 'lifeline');
      return [{ id, kind: 'folder', label, description, severity: annotations[0]?.level, children: rowsOf(view) }];
    });
  }

  /** An editor waits for all its servers, so where nothing was found before this answers at once. */
  async #findingsAt(uri: string, range: Range, isExpected = false): Promise<Found | undefined> {
    const path = this.session.pathOf(uri);
    if (path === undefined) return undefined;
    const folders = this.session.foldersOf(path);
    const look = (): Found | undefined =>
      folders
        .flatMap((folder) => {
          const view = this.session.viewOf(folder);
          return view ? { folder, view, annotations: view.annotationsAt(path, range) } : [];
        })
        .find(({ annotations }) => annotations.length > 0);
    if (!isExpected && !look()) return undefined;
    await Promise.all(folders.map((folder) => folder.current()));
    return look();
  }
}
