import { extname } from 'node:path';
import { writeWhole } from '../disk/write.js';

const EXTENSIONS: Record<string, string> = {
  json: '.json',
  sarif: '.sarif',
  html: '.html',
  markdown: '.md',
  csv: '.csv',
  openvex: '.openvex',
};

/** The one of a command's formats that a file's name suggests. */
export function formatSuggestedBy<Format extends string>(
  file: string | undefined,
  formats: readonly Format[],
): Format | undefined {
  const extension = extname(file ?? '').toLowerCase();
  return formats.find((format) => EXTENSIONS[format] === extension);
}

/** Sends a result to its file, all or nothing, or else to stdout. */
export async function deliver(text: string, file?: string): Promise<void> {
  if (file === undefined || file === '-') process.stdout.write(text);
  else await writeWhole(file, text);
}
