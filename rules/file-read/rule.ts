import { expressApp } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';
import { OPEN, opensForWriting, PATH_ADVICE, steerablePaths } from '../steerable-path.js';

const SINKS: InputSink[] = [
  { api: 'fs:{readFile,readFileSync,promises.readFile,createReadStream,ReadStream,openAsBlob}' },
  { api: 'fs:{copyFile,copyFileSync,promises.copyFile}' },
  { api: OPEN },
];

const IMPORTS = "import { readFile } from 'node:fs/promises';\nimport path from 'node:path';";

export const fileRead: Rule = {
  id: 'file-read',
  title: 'Read of a path that the client steers',
  reports:
    'An `fs` call that opens, for reading, a path which input can steer out of its folder. Calls that open nothing, ' +
    'such as `stat` and `readdir`, are not reported; nor is `res.sendFile`, which refuses `..` by itself.',
  harm:
    'A path that can leave its folder can name a FIFO, a terminal or `/dev/random`, whose reads block or never end. ' +
    'A synchronous read holds the event loop for good. An asynchronous one holds one of the four pool threads, so ' +
    'four requests stop every file read, DNS lookup and hash in the process.',
  advice: PATH_ADVICE,
  defence: 'pool',
  example: {
    slow: expressApp(
      IMPORTS,
      `
app.get('/manual', async (req, res) => {
  res.send(await readFile(path.join('manuals', req.query.name)));
});`,
    ),
    mended: expressApp(
      IMPORTS,
      `
app.get('/manual', async (req, res) => {
  res.send(await readFile(path.join('manuals', path.basename(req.query.name))));
});`,
    ),
  },
  sinks: SINKS,
  detect: ({ program }) => steerablePaths(program, SINKS, (call) => !opensForWriting(program, call)),
};
