/** Guides are written in a little of Markdown: paragraphs, `-` lists, code spans and bold. */

export type Marks = Record<'plain' | 'code' | 'strong', (text: string) => string>;

/** Each paragraph or list item as one line, with '' between paragraphs. */
export function proseLines(markdown: string, { plain, code, strong }: Marks): string[] {
  const mark = (part: string, index: number): string => {
    if (index % 2 === 0) return plain(part);
    return part.startsWith('`') ? code(part.slice(1, -1)) : strong(part.slice(2, -2));
  };
  return markdown
    .trim()
    .replace(/(?<!\n)\n(?!\n|- ) */g, ' ')
    .split('\n')
    .map((line) =>
      line
        .split(/(`[^`]+`|\*\*[^*]+\*\*)/)
        .map(mark)
        .join(''),
    );
}

export const withoutMarkup = (markdown: string): string =>
  proseLines(markdown, { plain: String, code: String, strong: String }).join('\n');
