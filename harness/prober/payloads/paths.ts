/** A path that can leave its folder is led to a FIFO in the scratch folder, and its control to a file beside that. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Plan, Words } from '../../plan.js';
import { quoted, type Payload } from '../payload.js';

/** How far below the package's folder the server's own may lie. Steps past the root stay at the root. */
const SPARE_STEPS = 8;
const APPENDED = /^(?:\.[a-z\d]{1,8}|\/?index\.html?)$/;

export function pathPayloads(plan: Plan, { strings }: Words): Payload[] {
  const up = '../'.repeat(plan.folder.split(sep).length + SPARE_STEPS).slice(0, -1);
  const endings = strings.filter((text) => APPENDED.test(text)).slice(0, 6);
  const lead = leadTo(plan, endings);
  return [
    lead((path) => up + path),
    lead((path) => path),
    lead((path) => `/${up}${path}`),
    // For a server that removes each `../` once.
    lead((path) => up.replaceAll('../', '....//').replace(/\.\.$/, '..../') + path),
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
  rmSync(folder, { recursive: true, force: true });
  const inFolder = endings
    .filter((ending) => ending.includes('index'))
    .map((ending) => `.d/${ending.replace('/', '')}`);
  const names = new Set(['', ...endings.filter((ending) => ending.startsWith('.')), ...inFolder]);
  for (const name of names) {
    const [fifo, file] = [join(folder, `fifo${name}`), join(folder, `file${name}`)];
    for (const path of [fifo, file]) mkdirSync(dirname(path), { recursive: true });
    execFileSync('mkfifo', [fifo]);
    writeFileSync(file, '{}');
  }
  return (spell) => ({
    scales: [1],
    waits: true,
    slow: () => spell(join(folder, 'fifo')),
    controls: () => [spell(join(folder, 'file'))],
    written: () => `${quoted(spell('/path/to/fifo'))}`,
  });
}
