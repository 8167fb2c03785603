import { join } from 'node:path';
import { Range, type Location, type Position } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { Confirmation, Finding, Lifeline, Place } from '../api/index.js';
import type { Annotation } from '../reports/ci/annotation.js';
import type { Folder } from '../live/folder.js';
import type { FolderReport } from '../live/messages.js';
import type { Paths } from './paths.js';
import type { FindingId } from './protocol.js';

type LooseAt = Pick<Place, 'file' | 'line'> & Partial<Place>;

const JAVASCRIPT_LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

const isAfter = (a: Position, b: Position): boolean => (a.line - b.line || a.character - b.character) > 0;

/** One folder's report in the editor's terms. */
export class View {
  constructor(
    readonly report: FolderReport,
    private readonly folder: Folder,
    private readonly paths: Paths,
  ) {}

  /** All, or those that one file declares. */
  lifelines(path?: string): Lifeline[] {
    return [...this.report.lifelinesByFile]
      .filter(([file]) => path === undefined || this.pathOf({ file }) === path)
      .flatMap(([, json]) => JSON.parse(json) as Lifeline[]);
  }

  confirmationOf({ fingerprint }: Finding): Confirmation | undefined {
    return this.folder.confirmations.get(fingerprint);
  }

  pathOf({ file }: Pick<Place, 'file'>): string {
    return join(this.report.root, file);
  }

  /** With only a line, the start of that line. */
  rangeOf({ file, line, column = 1, endLine = line, endColumn = column }: LooseAt): Range {
    return Range.create(this.#position(file, line, column), this.#position(file, endLine, endColumn));
  }

  locationOf(place: LooseAt): Location {
    return { uri: this.paths.uriOf(this.pathOf(place)), range: this.rangeOf(place) };
  }

  idOf({ fingerprint }: Finding): FindingId {
    return { folder: this.folder.place.uri, fingerprint };
  }

  /** Those that touch the range. */
  annotationsAt(path: string, { start, end }: Range): Annotation[] {
    return this.report.annotations.filter(({ at }) => {
      const range = this.pathOf(at) === path && this.rangeOf(at);
      return range && !isAfter(range.start, end) && !isAfter(start, range.end);
    });
  }

  #position(file: string, line: number, column: number): Position {
    const text = this.report.oddTexts.get(file);
    if (text === undefined) return { line: line - 1, character: column - 1 };
    const lineEnd = [...text.matchAll(JAVASCRIPT_LINE_END)][line - 2];
    const lineStart = lineEnd ? lineEnd.index + lineEnd[0].length : 0;
    return TextDocument.create(file, '', 0, text).positionAt(lineStart + column - 1);
  }
}
