/** Brings an earlier scan's report up to date without analysing, where the edits since then have changed no code. */
import type { Cache } from '../analyzer/cache/cache.js';
import type { Observed } from '../analyzer/cache/memo.js';
import { moveBetween, movedReport } from '../analyzer/edits/moves.js';
import type { Move } from '../analyzer/edits/moves.js';
import type { LoweredFile } from '../analyzer/ir.js';
import { relativePath } from '../analyzer/project/disk.js';
import type { Snapshot } from '../analyzer/project/snapshot.js';
import type { PackageReport } from '../analyzer/report/package-report.js';
import { isQuickToLower } from './ahead.js';
import { irJsonOf, irKeyFor } from './ir-cache.js';

export async function carriedOver(
  { given, observations, value: report }: Observed<PackageReport>,
  root: string,
  snapshot: Snapshot,
  irCache: Cache,
): Promise<Observed<PackageReport> | undefined> {
  const edits = snapshot.editsSince(observations);
  if (!edits || report.usage) return undefined;
  const onlyLowered = new Set(report.sources.filter(({ isVerbatim }) => !isVerbatim).map(({ file }) => file));
  const moves = new Map<string, Move>();
  for (const { path, text, oldChecksum } of edits) {
    const file = relativePath(root, path);
    const old = onlyLowered.has(file) && isQuickToLower(text) && irCache.read(irKeyFor(path, oldChecksum));
    const fresh = old && (await irJsonOf(path, text, irCache));
    const move = fresh && moveBetween(JSON.parse(old) as LoweredFile, JSON.parse(fresh) as LoweredFile);
    if (!move) return undefined;
    moves.set(file, move);
  }
  const value = movedReport(report, moves);
  return value && { given, observations: snapshot.observe(observations), value };
}
