import type { TriagedAdvisory, TriageResult } from '../../classifier/triage/result.js';
import { escapeMarkdown, markdownCode } from '../escape.js';
import { copyName, factsOf, kindOf, REACH_NAMES, remarksOn, sectionsOf, titleOf, verdict } from './wording.js';

/** For a job summary or a comment. */
export function triageMarkdown(result: TriageResult): string {
  const blocks = [
    '## ehp-scan triage',
    `**${escapeMarkdown(verdict(result))}**`,
    ...sectionsOf(result).flatMap(({ title, advisories }) => [`### ${title}`, advisories.map(entry).join('\n')]),
    ...remarksOn(result).map(escapeMarkdown),
  ];
  return `${blocks.join('\n\n')}\n`;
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
