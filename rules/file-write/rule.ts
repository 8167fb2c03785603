import { apiName, expressApp } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { OPEN, opensForWriting, PATH_ADVICE, steerablePaths } from '../steerable-path.js';

const SINKS: InputSink[] = [
  { api: 'fs:{writeFile,appendFile}{,Sync}' },
  { api: 'fs:{promises.writeFile,promises.appendFile,createWriteStream,WriteStream}' },
  { api: 'fs:{copyFile,copyFileSync,promises.copyFile}', input: '1' },
  { api: OPEN },
  { api: 'upload#File:mv' },
];

const IMPORTS = "import { writeFile } from 'node:fs/promises';\nimport path from 'node:path';";

export const fileWrite: Rule = {
  id: 'file-write',
  title: 'Write to a path that the client steers',
  reports: 'An `fs` call that opens, for writing, a path which input can steer out of its folder.',
  harm:
    'Opening a FIFO for writing blocks until something reads it, and a write to a terminal or a full pipe blocks ' +
    'too. That holds the event loop, or one of the four pool threads, for good.',
  advice: `Name the file yourself, with \`crypto.randomUUID()\`. ${PATH_ADVICE.replace('Keep', 'Or keep')}`,
  defence: 'pool',
  example: {
    slow: expressApp(
      IMPORTS,
      `
app.put('/notes', express.text(), async (req, res) => {
  await writeFile(path.join('notes', req.query.title), req.body);
  res.sendStatus(204);
});`,
    ),
    mended: expressApp(
      IMPORTS,
      `
app.put('/notes', express.text(), async (req, res) => {
  await writeFile(path.join('notes', path.basename(req.query.title)), req.body);
  res.sendStatus(204);
});`,
    ),
  },
  sinks: SINKS,
  detect: ({ program }) =>
    steerablePaths(
      program,
      SINKS,

      (call) => !apiName(call).startsWith('open') || opensForWriting(program, call),
    ),
};
