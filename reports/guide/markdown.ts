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

/** Every file of docs/rules, by name. */
export function guidePages(guides: readonly RuleGuide[]): Record<string, string> {
  const items = guides.map(({ id, title }) => `- [\`${id}\`](${id}.md): ${title}\n`).join('');
  const about = '`ehp-scan explain RULE` prints each of these pages. `npm run docs:rules` writes them from `rules/`.';
  const pages = guides.map((guide) => [`${guide.id}.md`, guideMarkdown(guide)]);
  return { 'README.md': `# Rules\n\n${about}\n\n${items}`, ...Object.fromEntries(pages) };
}
