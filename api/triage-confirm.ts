import type { Finding } from '../analyzer/result.js';
import type { Install, TriageResult } from '../classifier/triage/result.js';
import { confirm, type ConfirmOptions } from './confirm.js';
import type { Scan } from '../scheduler/scan.js';

/** An old parser can have dozens of slow regexes, and one proof is enough. */
const TRIED_A_COPY = 3;

/** Tries the worst findings of each reached copy on the running project. No outcome changes a reach. */
export async function confirmReached(
  result: TriageResult,
  scanned: Scan,
  options: ConfirmOptions,
): Promise<TriageResult> {
  if ([...result.malicious, ...result.ignored].some(({ category }) => category === 'malicious-package')) {
    return {
      ...result,
      notes: [...result.notes, 'Nothing was confirmed: a project with a malicious package is not run.'],
    };
  }
  const installs = result.advisories.flatMap((advisory) => advisory.installs);
  const tried = [...new Set(installs.flatMap(({ findings }) => findings.slice(0, TRIED_A_COPY)))];
  const { result: outcome } = await confirm({ ...scanned, result: { ...scanned.result, findings: tried } }, options);
  const outcomes = new Map(tried.map((finding, index) => [finding, outcome.findings[index]]));

  const isProven = ({ confirmation }: Finding): number => Number(confirmation?.status === 'confirmed');
  const withOutcomes = (install: Install): Install => ({
    ...install,
    findings: install.findings
      .map((finding) => outcomes.get(finding) ?? finding)
      .sort((a, b) => isProven(b) - isProven(a)),
  });
  const advisories = result.advisories.map((advisory) => ({
    ...advisory,
    installs: advisory.installs.map(withOutcomes),
  }));
  return { ...result, advisories };
}
