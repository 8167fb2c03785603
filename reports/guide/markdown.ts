import type { RuleGuide } from '../../rules/guide.js';
import { markdownBlock } from '../escape.js';

/** A rule's page under docs/rules, and its help in SARIF. */
export function guideMarkdown({ id, title, reports, harm, advice, example }: RuleGuide): string {
  const blocks = [
    `# ${title} (\`${id}\`)`,
    reports.trim(),
    '## Why it stalls a server',
    harm.trim(),
    '## How to fix it',
    advice.trim(),
    '## Example',
    'Reported:',
    markdownBlock(example.slow.trim(), 'js'),
    'Mended:',
    markdownBlock(example.mended.trim(), 'js'),
  ];
  return `${blocks.join('\n\n')}\n`;
}

/** The page that lists the others. */
export function guideIndex(guides: readonly RuleGuide[]): string {
  const items = guides.map(({ id, title }) => `- [\`${id}\`](${id}.md): ${title}\n`);
  return `# Rules\n\n\`ehp-scan explain RULE\` prints each of these pages in a terminal.\n\n${items.join('')}`;
}
