/** Sets the stalls of a running service beside the findings of its scan. */
import { join } from 'node:path';
import { isFile } from '../analyzer/project/disk.js';
import type { Finding, Seen, UnexplainedStall } from '../analyzer/result.js';
import type { Scan } from '../scheduler/scan.js';
import type { Stall } from './seen-events.js';

type Position = Pick<Stall, 'file' | 'line' | 'column'>;

/** Gives each finding that has stalled in a file of JSON events a `seen`, and the result its other stalls. */
export async function markSeen(scanned: Scan, eventsFile: string): Promise<Scan> {
  // Only now, since zod is slow to load.
  const { readStalls } = await import('./seen-events.js');
  return withStalls(scanned, await readStalls(eventsFile));
}

export function withStalls(scanned: Scan, stalls: Stall[]): Scan {
  const { result, root } = scanned;
  const inProject = projectPaths(root, [...new Set(result.findings.map(({ file }) => file))]);
  const seen = new Map<Finding, Seen>();
  const unexplained = new Map<string, UnexplainedStall>();
  for (const stall of stalls) {
    const suspects = result.findings.filter(({ handler }) => handler === stall.handler);
    const culprits = positionsOf(stall).map((at) => findingsAt({ ...at, file: inProject(at.file) }, suspects));
    const explaining = culprits.find(({ length }) => length > 0) ?? [];
    for (const finding of explaining) seen.set(finding, counted(stall, seen.get(finding)));
    if (explaining.length > 0) continue;
    const { handler, api, request } = stall;
    const { file, line } = stall.lines?.[0] ?? stall;
    const key = [handler, api, file, line].join();
    const route = request && `${request.method} ${request.url}`;
    unexplained.set(key, { file: inProject(file), line, handler, api, route, ...counted(stall, unexplained.get(key)) });
  }
  const findings = result.findings
    .map((finding) => (seen.has(finding) ? { ...finding, seen: seen.get(finding) } : finding))
    .sort((a, b) => Number(!a.seen) - Number(!b.seen));
  const others = [...unexplained.values()].sort((a, b) => b.totalMs - a.totalMs);
  return { ...scanned, result: { ...result, findings, seen: { stalls: stalls.length, unexplained: others } } };
}

function counted({ elapsedMs, time }: Stall, earlier?: Seen): Seen {
  const { count = 0, totalMs = 0, longestMs = 0, last = '' } = earlier ?? {};
  return {
    count: count + 1,
    totalMs: totalMs + elapsedMs,
    longestMs: Math.max(longestMs, elapsedMs),
    last: time > last ? time : last,
  };
}

/** The line that took longest, then the stack from the inside out, in the source and in what was built from it. */
function positionsOf({ lines = [], stack }: Stall): Position[] {
  return [...lines.slice(0, 1), ...stack.flatMap((frame) => [frame, frame.generated ?? []].flat())];
}

/** Those on the line; of several, those at the column. */
function findingsAt({ file, line, column }: Position, findings: Finding[]): Finding[] {
  const onLine = findings.filter((one) => one.file === file && one.line <= (line ?? 0) && (line ?? 0) <= one.endLine);
  const atColumn = onLine.filter(
    (one) => one.line < one.endLine || (one.column <= (column ?? 0) && (column ?? 0) < one.endColumn),
  );
  return atColumn.length > 0 ? atColumn : onLine;
}

/** The service ran in another folder, so a path is known by its end. One that is not the project's is left as it is. */
function projectPaths(root: string, filesWithFindings: string[]): (path: string | null) => string | null {
  const known = new Map<string, string>();
  const find = (path: string): string => {
    const parts = path.split(/[\\/]/).filter((part) => part !== '' && part !== '..');
    // A dependency's index.js is not the project's.
    const shortest = parts.includes('node_modules') ? parts.lastIndexOf('node_modules') : parts.length - 1;
    for (let from = 0; from <= shortest; from++) {
      const end = parts.slice(from).join('/');
      if (filesWithFindings.includes(end) || isFile(join(root, end))) return end;
      // One package of a workspace is often deployed by itself.
      const [only, second] = filesWithFindings.filter((file) => file.endsWith(`/${end}`));
      if (only && !second && (end.includes('/') || parts.length <= 2)) return only;
    }
    return path;
  };
  return (path) => {
    if (path === null || path.startsWith('node:')) return path;
    if (!known.has(path)) known.set(path, find(path));
    return known.get(path) as string;
  };
}
