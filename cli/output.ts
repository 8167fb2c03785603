import { writeWhole } from '../api/files.js';

/** Sends a result to its file, all or nothing, or else to stdout. */
export async function deliver(text: string, file?: string): Promise<void> {
  if (file === undefined || file === '-') process.stdout.write(text);
  else await writeWhole(file, text);
}
