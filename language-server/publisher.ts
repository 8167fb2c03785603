import { isDeepStrictEqual } from 'node:util';
import type { Connection, Diagnostic, PublishDiagnosticsParams } from 'vscode-languageserver';
import { groupBy } from '../classifier/group-by.js';
import { diagnosticOf, faultDiagnostic } from './diagnostics.js';
import type { Folder } from '../live/folder.js';
import type { Session } from './session.js';

/** Keeps the editor's diagnostics equal to the folders' outcomes, and sends only what differs. */
export class Publisher {
  readonly #byFolder = new Map<Folder, Map<string, Diagnostic[]>>();
  readonly #sent = new Map<string, PublishDiagnosticsParams>();

  constructor(
    private readonly connection: Connection,
    private readonly session: Session,
  ) {}

  update(folder: Folder): void {
    const before = this.#byFolder.get(folder)?.keys() ?? [];
    const now = this.#diagnosticsOf(folder);
    if (now.size > 0) this.#byFolder.set(folder, now);
    else this.#byFolder.delete(folder);
    for (const path of new Set([...before, ...now.keys(), ...this.session.openIn(folder)])) this.#publish(path);
  }

  closed(path: string): void {
    if (this.#sent.get(path)?.diagnostics.length === 0) this.#sent.delete(path);
  }

  #diagnosticsOf(folder: Folder): Map<string, Diagnostic[]> {
    const { outcome } = folder;
    if (outcome?.kind === 'input' && outcome.at)
      return new Map([[outcome.at.file, [faultDiagnostic(outcome, outcome.at.line)]]]);
    const view = this.session.viewOf(folder);
    if (!view) return new Map();
    const byPath = groupBy(view.report.annotations, ({ at }) => view.pathOf(at));
    return new Map([...byPath].map(([path, here]) => [path, here.map((one) => diagnosticOf(one, view))]));
  }

  #publish(path: string): void {
    const all = [...this.#byFolder.values()].flatMap((byPath) => byPath.get(path) ?? []);
    // Folders that overlap, or share a package, find the same thing. The loudest is kept.
    const loudestLast = all.toSorted((a, b) => (b.severity ?? 0) - (a.severity ?? 0));
    const kept = new Set(new Map(loudestLast.map((one) => [JSON.stringify([one.code, one.range]), one])).values());
    const diagnostics = all.filter((one) => kept.has(one));

    // The version is part of what is compared: an editor moves its marks as the text changes, not always rightly.
    const params = { uri: this.session.paths.uriOf(path), version: this.session.document(path)?.version, diagnostics };
    const sent = this.#sent.get(path);
    if (isDeepStrictEqual(sent, params)) return;
    // This goes first, since the editor may take two spellings for one file.
    if (sent && sent.uri !== params.uri) void this.connection.sendDiagnostics({ uri: sent.uri, diagnostics: [] });
    void this.connection.sendDiagnostics(params);
    if (diagnostics.length > 0 || params.version !== undefined) this.#sent.set(path, params);
    else this.#sent.delete(path);
  }
}
