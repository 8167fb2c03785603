/** Runs a small server on the real libraries, on loopback, and says how much of each request got to its regex. */
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scan } from '../../api/index.js';
import { project } from '../support/project.js';

/** Quadratic, so that the scan reports it. No test sends the letter that makes it slow. */
export const SLOW = '/z+$/';

const WATCHER = `
const { exec } = RegExp.prototype;
let longest = 0;
RegExp.prototype.exec = function (text) {
  if (this.source === 'z+$') longest = Math.max(longest, String(text).length);
  return exec.call(this, text);
};
process.on('message', () => (process.send(longest), (longest = 0)));
const { Server } = require('node:net');
const { listen } = Server.prototype;
Server.prototype.listen = function (...args) {
  this.once('listening', () => process.send(this.address().port));
  return listen.apply(this, args);
};`;

export function install(packages: string): string {
  const root = mkdtempSync(join(tmpdir(), 'ehp-libraries-'));
  writeFileSync(join(root, 'package.json'), '{ "private": true }');
  writeFileSync(join(root, '.watcher.cjs'), WATCHER);
  const flags = ['--ignore-scripts', '--legacy-peer-deps', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags, ...packages.trim().split(/\s+/)], { cwd: root });
  return root;
}

/** What the scan says can get to the regex on each route, in bytes. */
export async function claimsFor(source: string): Promise<Map<string, number>> {
  const { findings } = (await scan({ cwd: project({ 'app.mjs': source }), cache: false, minSeverity: 'low' })).result;
  const reached = findings.filter(({ rule, lifelines }) => rule === 'redos' && lifelines.length > 0);
  return new Map(reached.map(({ lifelines: [name], cost }) => [name!, cost.inputBytes ?? Infinity]));
}

export async function serve(root: string, source: string) {
  writeFileSync(join(root, 'app.mjs'), source);
  const execArgv = ['--require', join(root, '.watcher.cjs')];
  const child = fork(join(root, 'app.mjs'), { execArgv, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  let errors = '';
  child.stderr!.on('data', (chunk) => (errors = (errors + chunk).slice(-2000)));
  const ended = once(child, 'close').then(() => Promise.reject(new Error(`the server ended: ${errors}`)));
  const answer = async () => (await Promise.race([once(child, 'message'), ended]))[0] as number;
  const port = await answer();
  return {
    /** The length of the longest text that the regex was run on. A server may refuse a request by hanging up. */
    async arrives(path: string, init: RequestInit): Promise<number> {
      await fetch(`http://127.0.0.1:${port}${path}`, init)
        .then((reply) => reply.arrayBuffer())
        .catch(() => undefined);
      child.send('how long');
      return answer();
    },
    stop: () => child.kill(),
  };
}

export const json = (body: unknown): RequestInit => ({
  method: 'POST',
  headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
  body: JSON.stringify(body),
});
