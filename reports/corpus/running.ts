/** What a run and a worker say as they go, as plain text that is not yet escaped. */
import type { CorpusCounts, Outcome } from '../../corpus/survey/result.js';
import { count, duration, number, shortened } from '../wording.js';

export function outcomeLine({ spec, scan, failure, scanMs }: Outcome): string {
  if (failure) return `failed: ${spec}: ${shortened(failure.cause, 300)}`;
  return `done: ${spec}: ${count(scan?.findings.length ?? 0, 'finding')}${scanMs ? ` in ${duration(scanMs)}` : ''}`;
}

/** `120/4,000, 3 failed, about 25 min left` */
export function progressOf({ listed, done, failed, earlier }: CorpusCounts, elapsedMs: number): string {
  const [settled, left] = [done + failed - earlier, listed - done - failed];
  return [
    `${number(done + failed)}/${number(listed)}`,
    failed > 0 && `${number(failed)} failed`,
    settled >= 5 && left > 0 && `about ${duration((left * elapsedMs) / settled)} left`,
  ]
    .filter(Boolean)
    .join(', ');
}

export function runSummary({ listed, done, failed, earlier }: CorpusCounts, file: string, flag: string): string {
  const resumed = earlier > 0 ? ` (${number(earlier)} from earlier runs)` : '';
  const retry = failed > 0 ? '--retry-failed tries the failures again. ' : '';
  return (
    `Of ${count(listed, 'package')}, ${number(done)} done and ${number(failed)} failed${resumed}, in ${file}.\n` +
    `${retry}See the results with: ehp-scan corpus stats${flag}`
  );
}
