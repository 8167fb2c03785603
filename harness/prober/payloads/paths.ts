/** A path that can leave its folder is led to a FIFO in the scratch folder, and its control to a file beside that. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Plan, Words } from '../../plan.js';
import { quoted, type Payload } from '../payload.js';

/** How far below the package's folder the server's own may lie. Steps past the root stay at the root. */
const SPARE_STEPS = 8;
const EXTENSION = /^\.[a-z\d]{1,8}$/;
const MOST_EXTENSIONS = 6;
/** Beside each FIFO and file is a folder whose index page is one too. */
const FOLDER = '-folder';

export function pathPayloads(plan: Plan, { strings }: Words): Payload[] {
  const steps = plan.folder.split(sep).length + SPARE_STEPS;
  const up = (path: string, step = '../'): string => step.repeat(steps) + path.slice(1);
  const extensions = strings.filter((text) => EXTENSION.test(text)).slice(0, MOST_EXTENSIONS);
  const lead = leadTo(plan, [...extensions, `${FOLDER}/index.html`]);
  return [
    lead(up),
    lead((path) => path),
    lead((path) => `/${up(path)}`),
    lead((path) => `${up(path)}${FOLDER}/`),
    // For a server that removes each `../` once.
    lead((path) => up(path, '....//')),
  ];
}

/** A shell that is told to read the FIFO waits as long as any other command could make it. */
export function commandPayloads(plan: Plan): Payload[] {
  const lead = leadTo(plan, []);
  return [lead((path) => `$(cat ${path})`), lead((path) => `'$(cat ${path})'`), lead((path) => `cat ${path}`)];
}

/** Each of the `endings` that the server may append gets a FIFO and a file of its own. */
function leadTo({ scratch }: Plan, endings: string[]): (spell: (path: string) => string) => Payload {
  const folder = join(scratch, 'probes');
  const [fifo, file] = [join(folder, 'fifo'), join(folder, 'file')];
  rmSync(folder, { recursive: true, force: true });
  const all = ['', ...endings];
  for (const ending of all) {
    for (const path of [fifo, file]) mkdirSync(dirname(path + ending), { recursive: true });
    writeFileSync(file + ending, '{}');
  }
  execFileSync(
    'mkfifo',
    all.map((ending) => fifo + ending),
  );
  return (spell) => ({
    scales: [1],
    waits: 'a FIFO',
    slow: () => spell(fifo),
    controls: () => [spell(file)],
    written: () => quoted(spell('/path/to/fifo')),
  });
}
