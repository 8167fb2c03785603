import type { RuleGuide } from '../../rules/guide.js';
import { paintFor, wrap, type Terminal } from '../pretty/terminal.js';
import { proseLines } from './prose.js';

/** What `ehp-scan explain RULE` prints. */
export function explanation({ id, title, reports, harm, advice, example }: RuleGuide, terminal: Terminal): string {
  const { bold, cyan, green, red } = paintFor(terminal);
  const marks = { plain: String, code: (text: string) => (terminal.colour ? cyan(text) : `\`${text}\``), strong: bold };
  const prose = (markdown: string): string =>
    proseLines(markdown, marks)
      .flatMap((line) => {
        const hanging = line.startsWith('- ') ? '    ' : '  ';
        return wrap(line, Math.min(terminal.width, 80) - 4).map((part, index) =>
          ((index === 0 ? '  ' : hanging) + part).trimEnd(),
        );
      })
      .join('\n');

  // The lines that the advice touches stand out.
  const code = (program: string, other: string, sign: string, tint: (text: string) => string): string => {
    const shared = new Set(other.split('\n').map((line) => line.trim()));
    const lines = program.trim().split('\n');
    return lines
      .map((line) =>
        line.trim() === '' || shared.has(line.trim()) ? `    ${line}`.trimEnd() : tint(`  ${sign} ${line}`),
      )
      .join('\n');
  };

  const sections = [
    `${bold(`${id}: ${title}`)}\n${prose(reports)}`,
    `${bold('Why it stalls a server')}\n${prose(harm)}`,
    `${bold('How to fix it')}\n${prose(advice)}`,
    `${bold('Reported')}\n${code(example.slow, example.mended, '-', red)}`,
    `${bold('Mended')}\n${code(example.mended, example.slow, '+', green)}`,
  ];
  return `${sections.join('\n\n')}\n`;
}

/** What `ehp-scan explain` prints without a rule. */
export function ruleList(guides: readonly RuleGuide[], terminal: Terminal): string {
  const column = Math.max(...guides.map(({ id }) => id.length)) + 2;
  return guides.map(({ id, title }) => `${paintFor(terminal).bold(id.padEnd(column))}${title}\n`).join('');
}
