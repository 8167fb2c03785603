import {
  needsAttention,
  type TriagedAdvisory,
  type TriageResult,
  type Upgrade,
} from '../../classifier/triage/result.js';
import { labelled } from '../advisories/columns.js';
import { visible } from '../escape.js';
import { paintFor, SEVERITY_COLOURS, wrap, type Terminal } from '../pretty/terminal.js';
import { aboutStep, leadingSteps, stepOf } from './upgrades.js';
import { copyName, factsOf, kindOf, REACH_NAMES, remarksOn, sectionsOf, titleOf, TONES, verdict } from './wording.js';

const COLOURS = { ...SEVERITY_COLOURS, muted: 'gray' } as const;

/** The most urgent first, and the summary last, where the prompt leaves it in view. */
export function triagePretty(result: TriageResult, terminal: Terminal, pathOf?: (file: string) => string): string {
  const paint = paintFor(terminal);
  const entry = (advisory: TriagedAdvisory): string => {
    const heading = wrap(`${paint.bold(visible(advisory.id))}  ${visible(titleOf(advisory))}`, terminal.width - 2);
    const about = paint.dim(visible([kindOf(advisory), advisory.url].filter(Boolean).join('  ')));
    const installs = advisory.installs.flatMap((install) => [
      paint.bold(visible(copyName(install))) +
        (advisory.ehp && advisory.installs.length > 1 ? `  ${REACH_NAMES[install.reach]}` : ''),
      ...factsOf(advisory, install, pathOf).flatMap(({ label, text }) =>
        labelled(`  ${label}`, visible(text), terminal.width - 4, paint.dim),
      ),
    ]);
    return [...heading, about, ...installs.map((line) => `  ${line}`)].map((line) => `  ${line}`).join('\n');
  };
  const blocks = sectionsOf(result).flatMap(({ title, tone, advisories }) => [
    paint.bold(paint.underline(paint[COLOURS[tone]](title))),
    ...advisories.map(entry),
  ]);
  const { steps, rest } = leadingSteps(result);
  const indented = (text: string, by: number): string[] =>
    wrap(text, terminal.width - by).map((line) => ' '.repeat(by) + line);
  const step = (upgrade: Upgrade): string =>
    [
      `  ${paint.bold(visible(stepOf(upgrade)))}  ${upgrade.reach ? paint[COLOURS[TONES[upgrade.reach]]](REACH_NAMES[upgrade.reach]) : ''}`,
      ...indented(visible(aboutStep(upgrade)), 4),
      ...(upgrade.command ? [`    ${paint.cyan(visible(upgrade.command))}`] : []),
    ].join('\n');
  const lead = [
    ...(result.unranked ? [paint.yellow(indented(visible(result.unranked), 0).join('\n'))] : []),
    ...(steps.length > 0 ? [paint.bold(paint.underline('Upgrades')), ...steps.map(step)] : []),
    ...(rest ? [paint.dim(indented(rest, steps.length > 0 ? 2 : 0).join('\n'))] : []),
  ];
  return [...lead, ...blocks, triageSummary(result, terminal)].join('\n\n');
}

/** The closing lines, which also stand alone beside another format. */
export function triageSummary(result: TriageResult, terminal: Terminal): string {
  const { bold, red, green } = paintFor(terminal);
  const tint = needsAttention(result) ? red : result.advisories.length === 0 ? green : String;
  const sentences = [bold(tint(visible(verdict(result)))), ...remarksOn(result).map(visible)];
  return `${sentences.flatMap((sentence) => wrap(sentence, terminal.width)).join('\n')}\n`;
}
