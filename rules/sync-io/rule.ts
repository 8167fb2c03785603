import { CODE } from '../../analyzer/query/index.js';
import type { Call, Stall, Visit } from '../../analyzer/query/index.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import { apiName, expressApp, reached } from '../rule.js';
import type { Rule } from '../rule.js';

const FILE_SYSTEM = {
  api:
    'fs:{access,appendFile,chmod,chown,close,copyFile,cp,exists,fstat,fsync,glob,link,lstat,mkdir,mkdtemp,open,' +
    'opendir,read,readFile,readdir,readlink,realpath,rename,rm,rmdir,stat,symlink,truncate,unlink,write,writeFile}Sync',
};
const SHELL = { api: '{child_process:execSync,execa:{execaCommandSync,commandSync}}' };
const CHILD = { api: '{child_process:{execFileSync,spawnSync},execa:{execaSync,sync},cross-spawn:sync}' };

/** A read from a warm cache. */
const DISK_MS = 1;

export const syncIo: Rule = {
  id: 'sync-io',
  title: 'Synchronous I/O while serving',
  reports:
    'A synchronous `child_process` or `fs` call that a lifeline makes. Start-up code is not reported, nor is a call ' +
    'that fills a cache the first time only.',
  harm:
    'The event loop waits for the child or the disk. A child process is at least medium, because its time is not the ' +
    "server's to bound, and high when the client writes part of a shell command. A file on a fixed path is low.",
  advice: 'Use the asynchronous form of the call, or do the work once at start-up.',
  defence: 'accounting',
  example: {
    slow: expressApp(
      "import { execFileSync } from 'node:child_process';",
      `
app.get('/usage', (req, res) => {
  res.send(execFileSync('du', ['-sh', 'uploads']));
});`,
    ),
    mended: expressApp(
      "import { execFile } from 'node:child_process';",
      `
app.get('/usage', (req, res, next) => {
  execFile('du', ['-sh', 'uploads'], (error, output) => (error ? next(error) : res.send(output)));
});`,
    ),
  },
  sinks: [FILE_SYSTEM, SHELL, CHILD].map(({ api }) => ({ api, needsNoInput: true })),

  *detect({ program, wantsLow }) {
    for (const { call, cause } of reached(program, [SHELL], CODE)) {
      const problem = `\`${apiName(call)}\` waits for a command that the client helps to write`;
      const advice = 'Use `execFile`, which is asynchronous and starts no shell, and give it a `timeout`.';
      yield {
        site: call.site,
        cause,
        handler: 'event-loop',
        problem,
        advice,
        ms: Infinity,
        growth: 'set by the client',
      };
    }
    for (const call of [SHELL, CHILD].flatMap(({ api }) => program.calls(api))) {
      const stall = blocking(call, MEDIUM_MS, 'the child process ends');
      yield* program.visits(call).map(stall);
    }
    for (const call of program.calls(FILE_SYSTEM.api)) {
      const stall = blocking(call, DISK_MS, 'the disk answers');
      // These are always low, and one lifeline is enough for a finding that is only counted.
      yield* program
        .visits(call)
        .slice(0, wantsLow ? undefined : 1)
        .map(stall);
    }
  },
};

function blocking(call: Call, ms: number, heldUntil: string): (cause: Visit) => Stall {
  const name = apiName(call);
  const problem = `\`${name}\` is synchronous`;
  const instead = name.endsWith('Sync') ? `\`${name.slice(0, -'Sync'.length)}\`` : 'the asynchronous form';
  const advice = `Use ${instead}, or do this once at start-up.`;
  return (cause) => ({
    site: call.site,
    cause,
    handler: 'event-loop',
    problem,
    advice,
    ms,
    heldUntil,
    growth: 'constant',
  });
}
