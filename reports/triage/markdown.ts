import type { TriagedAdvisory, TriageResult, Upgrade } from '../../classifier/triage/result.js';
import { escapeMarkdown, markdownCode } from '../escape.js';
import { aboutStep, leadingSteps, stepOf } from './upgrades.js';
import { copyName, factsOf, kindOf, REACH_NAMES, remarksOn, sectionsOf, titleOf, verdict } from './wording.js';

/** For a job summary or a comment. */
export function triageMarkdown(result: TriageResult): string {
  const { steps, rest } = leadingSteps(result);
  const blocks = [
    '## ehp-scan triage',
    `**${escapeMarkdown(verdict(result))}**`,
    ...(result.unranked ? [`> ${escapeMarkdown(result.unranked)}`] : []),
    ...(steps.length > 0 ? ['### Upgrades', steps.map(step).join('\n')] : []),
    ...(rest ? [rest] : []),
    ...sectionsOf(result).flatMap(({ title, advisories }) => [`### ${title}`, advisories.map(entry).join('\n')]),
    ...remarksOn(result).map(escapeMarkdown),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function step(upgrade: Upgrade): string {
  const { reach, command } = upgrade;
  const head = `- ${markdownCode(stepOf(upgrade))}${reach ? ` (${REACH_NAMES[reach]})` : ''}: ${escapeMarkdown(aboutStep(upgrade))}`;
  return command ? `${head}\n  - ${markdownCode(command)}` : head;
}

function entry(advisory: TriagedAdvisory): string {
  const { id, url, ehp, installs } = advisory;
  const address = url?.replace(/[^\w:/.?=%#-]/g, (char) =>
    [...Buffer.from(char)].map((byte) => `%${byte.toString(16).padStart(2, '0')}`).join(''),
  );
  const name = address ? `[${escapeMarkdown(id)}](${address})` : escapeMarkdown(id);
  const copies = installs.flatMap((install) => [
    `  - ${markdownCode(copyName(install))}${ehp ? `: ${REACH_NAMES[install.reach]}` : ''}`,
    ...factsOf(advisory, install).map(({ label, text }) => `    - ${label || 'and'}: ${escapeMarkdown(text)}`),
  ]);
  return [`- ${name} ${escapeMarkdown(titleOf(advisory))} (${kindOf(advisory)})`, ...copies].join('\n');
}
