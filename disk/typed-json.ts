import type { ParseError } from 'jsonc-parser';

/** Reads JSON that people edit, and which may therefore have comments and trailing commas. */
export async function parseTypedJson(text: string, refusal: (mistake: string) => Error): Promise<unknown> {
  if (text.trim() === '') throw refusal('it is empty');
  const { parse, printParseErrorCode } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  const json: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return json;
  const line = text.slice(0, first.offset).split('\n').length;
  const mistake = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw refusal(`${mistake} on line ${line}`);
}
