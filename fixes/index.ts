/** Quick fixes. They are drafted from the syntax alone, and kept only if a scan of the mended code bears them out. */
import type { Finding } from '../analyzer/result.js';
import type { Scan } from '../scheduler/scan.js';
import { asynchronousCall } from './asynchronous.js';
import { escapedPatterns } from './escape.js';
import { ignoreComment } from './ignore.js';
import { lengthGuards } from './length-guard.js';
import { endedLoops } from './loops.js';
import { boundingOptions } from './options.js';
import { applied, Source, type Draft, type Edit } from './source.js';

export interface Fix extends Draft {
  isPreferred: boolean;
}

/** Scans with this text in place of the file's. Gives undefined if it was cancelled. */
export type Rescan = (file: string, text: string) => Promise<Scan | undefined>;

/** Each trial is a scan. */
const MOST_TRIALS = 3;

export async function checkedFixes(scan: Scan, finding: Finding, rescan: Rescan): Promise<Fix[]> {
  const sources = new Map<string, Source>();
  const sourceOf = (file: string): Source => {
    const source = sources.get(file) ?? new Source(file, scan.sourceOf(file) ?? '');
    sources.set(file, source);
    return source;
  };
  const source = sourceOf(finding.file);
  const framework = scan.result.lifelines.find(({ id }) => id === finding.lifelineIds[0])?.framework;
  /** For each fix, the ways to write it, the best first. */
  const proposals: Draft[][] = [
    escapedPatterns(source, finding),
    asynchronousCall(source, finding),
    endedLoops(source, finding, framework),
    boundingOptions(source, finding),
    ...lengthGuards(sourceOf, finding, framework),
  ];
  const isOwn = ({ file }: Draft): boolean => !file.split('/').includes('node_modules');

  async function mends({ file, edits }: Draft): Promise<boolean> {
    const mended = new Source(file, applied(sourceOf(file).text, edits));
    if (mended.syntaxErrors > sourceOf(file).syntaxErrors) return false;
    const findings = (await rescan(file, mended.text))?.result.findings;
    const [after, moves] = file === finding.file ? [mended, edits] : [source, []];
    const [start, end] = movedBy(moves, source.spanOf(finding));
    const isSame = (other: Finding): boolean => {
      const [from, to] = after.spanOf(other);
      // A loop that was endless, and is now only very long, is not mended.
      const isAlike =
        other.rule === finding.rule || (finding.rule === 'endless-loop' && other.rule === 'unbounded-work');
      return isAlike && other.file === finding.file && from < end && start < to;
    };
    // Where low findings are shown, a stall that is now short is one of them.
    const isLessened = (other: Finding): boolean => other.severity === 'low' && finding.severity !== 'low';
    return findings?.filter(isSame).every(isLessened) ?? false;
  }

  const proven: Draft[] = [];
  for (const drafts of proposals)
    for (const draft of drafts.filter(isOwn).slice(0, MOST_TRIALS))
      if (await mends(draft)) {
        proven.push(draft);
        break;
      }
  return [...proven, { ...ignoreComment(source, finding), needsCare: true }]
    .filter(isOwn)
    .sort((a, b) => Number(a.needsCare ?? false) - Number(b.needsCare ?? false))
    .map(({ needsCare, ...draft }, index) => ({ ...draft, isPreferred: index === 0 && !needsCare }));
}

/** A span grows to hold whatever replaces a part of it. */
function movedBy(edits: Edit[], [start, end]: [number, number]): [number, number] {
  const growth = (some: Edit[]): number =>
    some.reduce((sum, edit) => sum + edit.text.length - edit.end + edit.start, 0);
  const touching = edits.filter((edit) => edit.start < end && start < edit.end);
  const shift = growth(edits.filter((edit) => edit.end <= start));
  return [
    Math.min(start, ...touching.map((edit) => edit.start)) + shift,
    Math.max(end, ...touching.map((edit) => edit.end)) + shift + growth(touching),
  ];
}
