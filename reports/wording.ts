/** The phrases that every format shares, as plain text that is not yet escaped. */
import {
  LEVELS,
  type Access,
  type Confirmation,
  type Cost,
  type Finding,
  type ScanResult,
  type Seen,
} from '../analyzer/result.js';
import { duration, size } from '../analyzer/units.js';
import { byCause } from './ranking.js';
import { isDoubtful, type Report } from './report.js';

export const number = (value: number): string => String(value).replace(/\B(?=(\d{3}){1,6}$)/g, ',');

export const count = (amount: number, noun: string): string => `${number(amount)} ${noun}${amount === 1 ? '' : 's'}`;

/** `a, b and 3 more` */
export function someOf(names: readonly string[], most: number): string {
  if (names.length > most + 1) return `${names.slice(0, most).join(', ')} and ${number(names.length - most)} more`;
  return names.length < 2 ? names.join('') : `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
}

export const shortened = (text: string, most: number): string =>
  text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, '')}…`;

/** A long list without its middle, for which `gap` stands. */
export function keepEnds<Item>(items: readonly Item[], most: number, gap: (omitted: number) => Item): readonly Item[] {
  const omitted = items.length - most;
  return omitted > 1 ? items.toSpliced(most / 2, omitted, gap(omitted)) : items;
}

export { duration, size };

export function stall({ estimateMs, heldUntil }: Cost): string {
  if (heldUntil) return `until ${heldUntil}`;
  if (estimateMs === null) return 'without limit';
  return estimateMs < 1 ? duration(estimateMs) : `about ${duration(estimateMs)}`;
}

/** Messages, notes and advice quote code in backticks. */
export function withCode(text: string, plain: (text: string) => string, code: (text: string) => string): string {
  const parts = text.split(/(?<=^|[ (])`([^`]{1,200})`(?=$|[ ).,:;'])/);
  return parts.map((part, index) => (index % 2 === 0 ? plain(part) : code(part))).join('');
}

/** `about 6.7 s on 100 kB (the default limit of express.json()); growth is quadratic` */
export function estimate(cost: Cost): string {
  const { inputBytes, limitedBy, growth, heldUntil } = cost;
  if (heldUntil) return stall(cost);
  const amount = typeof inputBytes === 'number' ? size(inputBytes) : 'input of any size';
  const input = inputBytes === undefined ? '' : ` on ${amount}`;
  const limit = limitedBy ? ` (${inputBytes === null ? 'limited by ' : ''}${limitedBy})` : '';
  return `${stall(cost)}${input}${limit}; growth is ${growth}`;
}

/** The lifelines after the first. Namesakes are only counted. */
function otherLifelines([first, ...others]: string[]): string {
  const names = [...new Set(others)].filter((name) => name !== first).slice(0, 3);
  const rest = others.length - names.length;
  if (names.length === 0) return `${count(rest, 'other lifeline')} of the same name`;
  return rest > 0 ? `${names.join(', ')} and ${number(rest)} more` : someOf(names, 3);
}

export const CONFIRMATIONS: Record<Confirmation['status'], string> = {
  confirmed: 'confirmed',
  'not-reproduced': 'not reproduced',
  inconclusive: 'inconclusive',
  unsupported: 'not tried',
};

export const confirmingNotice = (unsandboxed: string | undefined): string =>
  unsandboxed === undefined
    ? 'Confirming: running the scanned code in a scratch copy, inside a sandbox with no network.'
    : `Confirming: running the scanned code in a scratch copy, with your rights and no sandbox: ${unsandboxed}.`;

const WHO: Record<Access, string> = {
  public: 'no check of who is asking was found before this line',
  'signed-in': 'a token or a session is checked before this line',
  admin: 'a role is checked before this line',
};

export interface Fact {
  label: string;
  text: string;
  /** The text is code, to be shown to the letter. */
  code?: boolean;
}

const measured = (ms: number, cutOff?: boolean): string => `${cutOff ? 'over ' : ''}${duration(ms)}`;

export function whenRun({ status, reason, ms, cutOff, controlBytes }: Confirmation): string {
  const control = controlBytes === undefined ? 'a harmless control' : `a control of only ${size(controlBytes)}`;
  const detail = ms === undefined ? reason : `the line held for ${measured(ms, cutOff)}, and ${control} did not stall`;
  return CONFIRMATIONS[status] + (detail ? `: ${detail}` : '');
}

export const seenText = ({ count: times, longestMs, last }: Seen): string =>
  `${count(times, 'stall')} in a running service, of up to ${duration(longestMs)}, the last at ${last}`;

function confirmationFacts(confirmation: Confirmation): (Fact | undefined)[] {
  const { cutOff, growth, sizeUnit, input } = confirmation;
  const points = growth?.map((point, index) => {
    const amount = sizeUnit === 'number' ? number(point.size) : size(point.size);
    return `${measured(point.ms, cutOff && index === growth.length - 1)} on ${amount}`;
  });
  return [
    { label: 'when run', text: whenRun(confirmation) },
    points && { label: 'measured', text: points.join(', ') },
    input && { label: 'sent as', text: shortened(input.sentAs, 300), code: true },
    input && { label: 'with', text: shortened(`INPUT = ${input.value}`, 300), code: true },
  ];
}

/** What there is to say of a finding beyond its message and its places, ending with the fix. */
export function factsOf(finding: Finding, { minConfidence }: Pick<Report, 'minConfidence'>): Fact[] {
  const { regex, witness, dependency, confirmation, lifelines, seen } = finding;
  const facts: (Fact | false | undefined)[] = [
    { label: 'stall', text: estimate(finding.cost) },
    { label: 'access', text: `${finding.access}: ${WHO[finding.access]}` },
    seen && { label: 'seen', text: seenText(seen) },
    regex && { label: 'pattern', text: shortened(`/${regex.source}/${regex.flags}`, 200), code: true },
    regex && { label: 'slow input', text: shortened(regex.slowInput.description, 200), code: true },
    witness && { label: 'slow input', text: shortened(witness.description, 200), code: true },
    witness?.measured && {
      label: 'counted',
      text: witness.measured.map(({ bytes, steps }) => `${number(steps)} steps on ${size(bytes)}`).join(', '),
    },
    lifelines.length > 1 && { label: 'also from', text: otherLifelines(lifelines) },
    dependency && { label: 'dependency', text: `${dependency.chain.join(' > ')}@${dependency.version}` },
    ...(confirmation ? confirmationFacts(confirmation) : []),
    isDoubtful(finding, minConfidence) && {
      label: 'confidence',
      text: `${finding.confidence}, so this finding does not fail the run`,
    },
    { label: 'fix', text: finding.advice },
  ];
  return facts.filter((fact) => !!fact);
}

export const NO_LIFELINE = 'On no known lifeline';

export const NO_ENTRY_POINT =
  'No entry point was recognised: no route, message handler or library export. ' +
  'Nothing was followed from a request, so this scan does not show that the code is safe.';

/** The outcome in a sentence. It never calls code clean, and claims nothing where nothing was understood. */
export function verdict({ result, minConfidence }: Report): string {
  const { lifelines, coverage, baseline } = result;
  const findings = byCause(result.findings, minConfidence).map(([worst]) => worst);
  const noun = baseline ? 'new finding' : 'finding';
  if (findings.length === 0) {
    if (lifelines.length === 0) return NO_ENTRY_POINT;
    const gaps = coverage.skipped.length + coverage.undecided.length + (baseline?.gaps ?? 0) > 0;
    return `No ${noun}s${gaps ? ' in what could be analysed' : ''}.`;
  }
  const bySeverity = LEVELS.toReversed().flatMap((level) => {
    const amount = findings.filter(({ severity }) => severity === level).length;
    return amount > 0 ? `${number(amount)} ${level}` : [];
  });
  const doubtful = findings.filter((finding) => isDoubtful(finding, minConfidence)).length;
  const doubt = doubtful > 0 ? ` (${number(doubtful)} under ${minConfidence} confidence)` : '';
  const places = result.findings.length > findings.length ? ` in ${count(result.findings.length, 'place')}` : '';
  const tally = `${count(findings.length, noun)}${places}: ${bySeverity.join(', ')}${doubt}.`;
  return lifelines.length === 0 ? `${tally} ${NO_ENTRY_POINT}` : tally;
}

const LIFELINE_NOUNS = { route: 'route', message: 'message handler', timer: 'timer', export: 'export' };

/** What was understood, and what was kept out of the report: a sentence each. */
export function understood({ coverage, lifelines, baseline, unusedIgnores, seen }: ScanResult): string[] {
  const unexplained = seen?.unexplained.reduce((sum, stall) => sum + stall.count, 0) ?? 0;
  const kinds = Object.entries(LIFELINE_NOUNS).flatMap(([kind, noun]) => {
    const amount = lifelines.filter((lifeline) => lifeline.kind === kind).length;
    return amount > 0 ? count(amount, noun) : [];
  });
  const found = count(lifelines.length, 'lifeline') + (kinds.length > 0 ? ` (${kinds.join(', ')})` : '');
  const hidden = [
    baseline?.known && `${number(baseline.known)} known to the baseline`,
    coverage.silenced && `${number(coverage.silenced)} silenced`,
    coverage.belowSeverity && `${number(coverage.belowSeverity)} of lower severity (see --min-severity)`,
  ].filter(Boolean);
  return [
    `Read ${count(coverage.files, 'file')} (${count(coverage.lines, 'line')}) and found ${found}.`,
    coverage.dependencies && `Followed requests into ${count(coverage.dependencies.length, 'installed package')}.`,
    coverage.leftOut &&
      `Left out ${count(coverage.leftOut, 'file')} of tests, docs, builds, browser code or ignored paths.`,
    hidden.length && `Findings not shown: ${hidden.join(', ')}.`,
    unusedIgnores && `Found ${count(unusedIgnores.length, 'unused ignore comment')}.`,
    seen && `Read ${count(seen.stalls, 'stall')} of a running service, ${number(unexplained)} of them with no finding.`,
    baseline?.gaps && `The baseline accepts ${count(baseline.gaps, 'gap')} in what could be analysed.`,
    baseline?.gone && `Gone since the baseline: ${count(baseline.gone, 'finding')} (see --update-baseline).`,
  ].filter((sentence) => typeof sentence === 'string');
}

export interface Gap {
  kind: 'skipped' | 'undecided';
  where: string;
  reason: string;
}

/** What the scan could not read or decide. */
export function gapsOf({ result: { coverage }, pathOf }: Report): Gap[] {
  return [
    ...coverage.skipped.map(({ file, reason }): Gap => ({ kind: 'skipped', where: pathOf(file), reason })),
    ...coverage.undecided.map(({ file, line, reason }): Gap => ({
      kind: 'undecided',
      where: `${pathOf(file)}:${line}`,
      reason,
    })),
  ];
}
