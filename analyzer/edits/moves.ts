/**
 * An edit to comments, types or indentation leaves a file's IR as it was. The analysis would then go just as it did, so
 * its report holds once each place in it is moved. This loads none of the analysis.
 */
import { at } from '../ir.js';
import type { Layout, LoweredFile } from '../ir.js';
import { spanAt } from '../project/site.js';
import { ignoresIn } from '../report/package-report.js';
import type { PackageReport } from '../report/package-report.js';
import { checkOnLine } from '../result.js';
import type { Place } from '../result.js';

/** A report gives a place as a line, as a line and a column, or whole. */
const FORMS = [['line'], ['line', 'column'], ['line', 'column', 'endLine', 'endColumn']] as const;

type Position = Partial<Omit<Place, 'file'>>;

export interface Move {
  layout: Layout;
  /** Where each position has gone. Undefined for one that two nodes shared, and that no longer has them both. */
  positions: Map<string, Position | undefined>;
}

const keyOf = ({ line, column, endLine, endColumn }: Position): string => [line, column, endLine, endColumn].join();

/** Undefined unless the code is the same, in the same order, and shares its lines as it did: rules look at all three. */
export function moveBetween(old: LoweredFile, fresh: LoweredFile): Move | undefined {
  if (old.syntaxError || fresh.syntaxError || JSON.stringify(old.ir) !== JSON.stringify(fresh.ir)) return undefined;
  const pairs = old.layout.spans.flatMap((spans, id) =>
    Array.from({ length: spans.length / 2 }, (_, index) => ({
      isInText: at(spans, 2 * index + 1) > 0,
      from: spanAt(old.layout, id, index),
      to: spanAt(fresh.layout, id, index),
    })),
  );
  const written = pairs.filter(({ isInText }) => isInText).sort((a, b) => gapBetween(b.from, a.from));
  const isInOrder = written.slice(1).every((next, index) => {
    const last = at(written, index);
    return gapBetween(last.from, next.from) === gapBetween(last.to, next.to);
  });
  if (!isInOrder) return undefined;

  const positions: Move['positions'] = new Map();
  for (const { from, to } of pairs)
    for (const form of FORMS) {
      const inForm = (span: Position): Position => Object.fromEntries(form.map((field) => [field, span[field]]));
      const [key, after] = [keyOf(inForm(from)), inForm(to)];
      const isSplit = positions.has(key) && keyOf(positions.get(key) ?? {}) !== keyOf(after);
      positions.set(key, isSplit ? undefined : after);
    }
  return { layout: fresh.layout, positions };
}

/** 0 if the second starts at the same place, 1 if later on the same line, and 2 if on a later line. Negative if earlier. */
const gapBetween = (a: Pick<Place, 'line' | 'column'>, b: Pick<Place, 'line' | 'column'>): number =>
  2 * Math.sign(b.line - a.line) || Math.sign(b.column - a.column);

/** `moves` is by file, as the report names it. Gives undefined if the report has a place that they cannot move. */
export function movedReport(report: PackageReport, moves: ReadonlyMap<string, Move>): PackageReport | undefined {
  let isLost = false;
  function move(part: unknown): void {
    if (typeof part !== 'object' || part === null) return;
    const positions = 'file' in part && 'line' in part ? moves.get(part.file as string)?.positions : undefined;
    const position = positions?.get(keyOf(part));
    isLost ||= positions !== undefined && position === undefined;
    Object.values(Object.assign(part, position)).forEach(move);
  }

  const { ignores, sources, ...rest } = JSON.parse(JSON.stringify(report)) as PackageReport;
  move(rest);
  for (const { check, finding } of rest.candidates)
    if (check && finding) finding.cost.limitedBy = checkOnLine(check.line);
  if (isLost) return undefined;
  return {
    ...rest,
    sources: sources.map((source) => ({ ...source, lines: moves.get(source.file)?.layout.lines ?? source.lines })),
    ignores: [
      ...ignores.filter(({ file }) => !moves.has(file)),
      ...[...moves].flatMap(([file, { layout }]) => ignoresIn(file, layout)),
    ],
  };
}
