import { needsAttention, type TriagedAdvisory, type TriageResult } from '../../classifier/triage/result.js';
import { labelled } from '../advisories/columns.js';
import { visible } from '../escape.js';
import { paintFor, SEVERITY_COLOURS, wrap, type Terminal } from '../pretty/terminal.js';
import { copyName, factsOf, kindOf, REACH_NAMES, remarksOn, sectionsOf, titleOf, verdict } from './wording.js';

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
  return [...blocks, triageSummary(result, terminal)].join('\n\n');
}

/** The closing lines, which also stand alone beside another format. */
export function triageSummary(result: TriageResult, terminal: Terminal): string {
  const { bold, red, green } = paintFor(terminal);
  const tint = needsAttention(result) ? red : result.advisories.length === 0 ? green : String;
  const sentences = [bold(tint(visible(verdict(result)))), ...remarksOn(result).map(visible)];
  return `${sentences.flatMap((sentence) => wrap(sentence, terminal.width)).join('\n')}\n`;
}
