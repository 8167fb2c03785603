// Notices the calls by which work reaches outside the process's memory, where an error cannot undo it.
import childProcess, { ChildProcess } from 'node:child_process';
import fs, { constants } from 'node:fs';
import http2 from 'node:http2';
import { ClientRequest } from 'node:http';
import { Socket } from 'node:net';
import { MessagePort } from 'node:worker_threads';
import { currentContext } from '../context.js';
import { apply, replace, wrap, type Method } from '../patch.js';
import { onFileHandleClass } from '../watch/pool-calls.js';

/** Told what kind of thing is about to be touched. It may throw. */
type Touch = (what: string) => void;

const FILE = 'a file';
const CONNECTION = 'a connection';
const PATH_CHANGES = 'chmod chown copyFile cp link mkdir mkdtemp rename rm rmdir symlink truncate unlink'.split(' ');
const WRITES = 'appendFile ftruncate write writeFile writev'.split(' ');

/** The process's own output, and files that were opened to be added to: a line of a log is whole by itself. */
const logs = new Set([1, 2]);

export const changesFiles = (api: string): boolean =>
  api.endsWith('WriteStream') || [...PATH_CHANGES, ...WRITES].includes(api.slice(api.lastIndexOf('.') + 1));

/** A write to a socket is dropped if `mayWrite` says so. */
export function watchOutside(touch: Touch, mayWrite: (socket: Socket) => boolean): void {
  const touching = (owner: object, names: string[], what: string): void => {
    for (const name of names)
      wrap(owner, name, (original, receiver, args) => (touch(what), apply(original, receiver, args)));
  };
  watchFiles(touch);
  touching(ChildProcess.prototype, ['spawn'], 'a child process');
  touching(childProcess, ['execSync', 'execFileSync', 'spawnSync'], 'a child process');
  touching(MessagePort.prototype, ['postMessage'], 'another thread');
  touching(Socket.prototype, ['connect'], CONNECTION);
  // These write later, or from native code.
  touching(ClientRequest.prototype, ['write', 'end'], CONNECTION);
  wrap(http2, 'connect', (connect, receiver, args) => {
    const session = apply(connect, receiver, args) as object;
    touching(session, ['request'], CONNECTION);
    return session;
  });
  replace(Socket.prototype, 'write', (write) => {
    return function (this: Socket & { fd?: number }, ...args) {
      if (this !== currentContext().exchange?.request.socket && !logs.has(this.fd ?? -1)) {
        if (!mayWrite(this)) return true;
        // A response that is not this work's own is being sent on by Node, as the next in a pipeline.
        if (!Reflect.get(this, '_httpMessage')) touch(CONNECTION);
      }
      return apply(write, this, args);
    };
  });
}

function watchFiles(touch: Touch): void {
  const before = (owner: object, name: string, test: (receiver: unknown, args: unknown[]) => boolean): void =>
    wrap(owner, name, (original, receiver, args) => {
      if (test(receiver, args)) touch(FILE);
      return apply(original, receiver, args);
    });
  for (const [owner, suffix] of [
    [fs, ''],
    [fs, 'Sync'],
    [fs.promises, ''],
  ] as const) {
    for (const name of [...PATH_CHANGES, ...WRITES])
      before(owner, name + suffix, (_, [file]) => !logs.has(file as number));
    before(owner, `open${suffix}`, (_, [, flags]) => opensToWrite(flags));
  }
  before(fs, 'createWriteStream', () => true);
  onFileHandleClass((prototype) => {
    for (const name of [...WRITES, 'truncate']) before(prototype, name, () => true);
  });

  const noteOpened = (descriptor: number, flags: unknown): void =>
    void (typeof flags === 'string' && flags.startsWith('a') ? logs.add(descriptor) : logs.delete(descriptor));
  wrap(fs, 'openSync', (open, receiver, args) => {
    const descriptor = apply(open, receiver, args) as number;
    noteOpened(descriptor, args[1]);
    return descriptor;
  });
  wrap(fs, 'open', (open, receiver, args) => {
    const last = args.findLastIndex((arg) => typeof arg === 'function');
    const noting = (...results: [Error | null, number]): unknown => {
      if (!results[0]) noteOpened(results[1], args[1]);
      return apply(args[last] as Method, undefined, results);
    };
    return apply(open, receiver, last < 1 ? args : args.with(last, noting));
  });
}

function opensToWrite(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
  return typeof flags === 'string' && (!flags.includes('r') || flags.includes('+'));
}
