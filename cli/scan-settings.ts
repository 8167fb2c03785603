import { resolve } from 'node:path';
import { choose, type Choices } from '../api/choices.js';
import { InputError } from '../api/errors.js';
import type { ConfirmOptions } from '../api/index.js';
import { parseSize } from '../config/size.js';
import { FORMATS, type Format } from '../reports/format-names.js';
import { confirmingOf, type ConfirmFlags } from './confirm.js';
import { formatSuggestedBy } from './output.js';

/** Without a file, to stdout. */
export interface Output {
  format: Format;
  file?: string;
}

/** Only what the user typed. */
export interface ScanFlags extends Partial<Omit<Choices, 'storedSize' | 'confirm'>>, ConfirmFlags {
  format?: Output[];
  output?: string;
  storedSize?: string;
  updateBaseline?: boolean;
  seen?: string;
  config?: string | false;
  unusedIgnores?: boolean;
  threads?: number;
  watch?: boolean;
  cache: boolean;
}

export interface Settings extends Choices {
  outputs: Output[];
  /** Set by `--confirm`, and never by a config file alone. */
  confirming?: ConfirmOptions;
  updateBaseline: boolean;
  /** A file of the runtime's events. */
  seen?: string;
  cache: boolean;
}

/** Flags outrank the config, and the config the defaults. Every mistake is found here, before any scanning. */
export function settle(flags: ScanFlags, config: Partial<Choices> = {}): Settings {
  const { format, output, updateBaseline = false, confirm, sandbox, ...typed } = flags;
  const settings = { ...choose(choicesIn(typed), config), outputs: outputsOf(format, output), updateBaseline };
  const confirming = confirmingOf({ confirm, sandbox }, config.confirm);

  if (updateBaseline && settings.baseline === undefined)
    throw new InputError('--update-baseline needs --baseline FILE');
  const files = [settings.baseline, settings.seen, ...settings.outputs.map(({ file }) => file)].filter(
    (file) => file !== undefined,
  );
  const twice = files.find((file, index) => files.slice(0, index).some((other) => resolve(other) === resolve(file)));
  if (twice !== undefined) throw new InputError(`${twice} is named twice, and one use would overwrite the other`);
  return { ...settings, confirming };
}

type Choosing = Omit<ScanFlags, keyof ConfirmFlags>;

/** The flags in the form that a configuration has them. */
export function choicesIn({ storedSize, ...typed }: Choosing): Omit<Choosing, 'storedSize'> & Partial<Choices> {
  return { ...typed, ...(storedSize !== undefined && { storedSize: storedBytes(storedSize) }) };
}

function outputsOf(formats: Output[] | undefined, output: string | undefined): Output[] {
  const asked = formats ?? [{ format: formatSuggestedBy(output, FORMATS) ?? 'pretty' }];
  if (output !== undefined && asked.every(({ file }) => file !== undefined)) {
    throw new InputError('--output has nothing to write: every --format names its own file');
  }
  const outputs = asked.map(({ format, file = output }) => ({ format, file: file === '-' ? undefined : file }));
  const [first, second] = outputs
    .filter(({ file }) => file === undefined || file === output)
    .map(({ format }) => format);
  if (second === undefined) return outputs;
  throw new InputError(`${first} and ${second} would share one output: name a file, as in --format ${second}=FILE`);
}

function storedBytes(text: string): number {
  const size = parseSize(text);
  if (!size) throw new InputError(`--stored-size takes a size above zero, such as 4096, 100kb or 5mb, not '${text}'`);
  return size;
}
