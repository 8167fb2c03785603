/** `--watch`: keeps the analysis of a folder in memory, as the editor does, and prints its report after each change. */
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isFolder, SOURCE_FILE } from '../api/disk.js';
import { InputError } from '../api/errors.js';
import { loadConfig } from '../config/load.js';
import { real } from '../disk/paths.js';
import { Folder } from '../live/folder.js';
import type { Outcome } from '../live/messages.js';
import { visibleLines } from '../reports/escape.js';
import { progressLine } from './progress.js';
import { settle, choicesIn, type ScanFlags } from './scan-settings.js';
import { terminalOf } from './terminal.js';
import { Watcher } from './watcher.js';

/** Long enough for an editor or git to finish writing. */
const DEBOUNCE_MS = 30;
const STATUS = {
  scanning: 'Scanning.',
  provisional: 'This is a quick result. A full scan will follow.',
  settled: 'Watching for changes.',
};
const CLEAR_SCREEN = '\x1b[2J\x1b[3J\x1b[H';

/** Goes on until the process is ended, or nobody reads its output. */
export async function runWatch([target = '.', ...others]: string[], flags: ScanFlags): Promise<void> {
  if (others.length > 0) throw new InputError('--watch takes one folder');
  if (!isFolder(target)) throw new InputError(`--watch takes a folder, and there is none at ${target}`);
  const path = real(resolve(target));
  settle(flags, await loadConfig({ targets: [path], config: flags.config }));

  const [progress, screen] = [progressLine(), new Screen()];
  const watcher = new Watcher((changed) => {
    folder.refresh([changed]);
    if (!SOURCE_FILE.test(changed)) return;
    folder.restart();
    screen.say(STATUS.scanning);
  });
  let end: (fault?: Error) => void;
  const ended = new Promise<Error | undefined>((resolve) => (end = resolve));
  const folder = new Folder(
    { path, name: target, uri: pathToFileURL(path).href },
    {
      onActivity: () => (folder.progress ? progress.update(folder.progress) : progress.clear()),
      onOutcome: ({ outcome }) => {
        progress.clear();
        if (!outcome) return;
        screen.show(outcome);
        try {
          if (outcome.consulted) watcher.add(outcome.consulted);
        } catch (error) {
          end(new InputError(`${target} cannot be watched: ${(error as Error).message}`));
        }
      },
    },
  );
  process.stdout.once('error', () => end());
  const terminal = terminalOf(process.stdout);
  folder.configure({ enable: true, debounce: DEBOUNCE_MS, flags: choicesIn(flags), terminal });

  const fault = await ended;
  watcher.close();
  folder.close();
  if (fault) throw fault;
}

/** Prints nothing twice, so output that goes to a file in the watched folder starts no loop. */
class Screen {
  private text = '';
  private status = '';

  show(outcome: Outcome): void {
    const isReport = outcome.kind === 'report';
    const text = isReport ? (outcome.printed ?? '') : `error: ${visibleLines(outcome.message)}\n`;
    const status = isReport && outcome.isProvisional ? STATUS.provisional : STATUS.settled;
    if (text === this.text && status === this.status) return;
    if (process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN + text);
    else if (text !== this.text) process.stdout.write(this.text ? `\n${text}` : text);
    [this.text, this.status] = [text, ''];
    this.say(status);
  }

  say(status: string): void {
    if (status !== this.status) console.error((this.status = status));
  }
}
