import { visible } from '../../reports/escape.js';
import { PLAIN_TERMINAL, type Terminal } from '../../reports/pretty/terminal.js';
import { deliver, formatSuggestedBy } from '../output.js';
import { terminalOf } from '../terminal.js';
import type { OutputFlags } from './options.js';

/** Writes a result in one format: the one asked for, or else the one that the output file's name suggests. */
export async function publish<Format extends string>(
  { format, output }: OutputFlags<Format | 'pretty'>,
  writers: Record<Format | 'pretty', (terminal: Terminal) => string>,
): Promise<void> {
  const file = output === '-' ? undefined : output;
  const write = writers[format ?? formatSuggestedBy(file, Object.keys(writers) as Format[]) ?? 'pretty'];
  await deliver(write(file === undefined ? terminalOf(process.stdout) : PLAIN_TERMINAL), file);
  if (file !== undefined) console.error(`Wrote ${visible(file)}.`);
}
