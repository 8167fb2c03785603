// Runs a script on the patched Node, and starts it again whenever it asks to be replaced. Meanwhile its ports stay
// open here, so that new connections wait in their queue.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { PATCH_FLAGS } from '../patch-flags.js';
import { SUPERVISED, type Legacy, type Letter } from './protocol.js';

interface Port {
  address: string;
  handle: { fd: number; close(): void };
}

const CHANNEL = 3;
/** Windows cannot hand a socket down as a descriptor. */
const CAN_REPLACE = process.platform !== 'win32';
const ENDING_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGQUIT'];
/** For a crashed process to end by itself. A launcher that watches files, or a stuck pool thread, never would. */
const EXIT_PATIENCE_MS = 5000;

export class Supervisor {
  #child: ChildProcess | undefined;
  #isStopping = false;

  constructor(
    private readonly args: string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Returns the status of the last process. */
  async run(): Promise<number> {
    for (let ports: Port[] | undefined; ;) {
      const child = this.#start(ports);
      const crash = watchForCrash(child);
      const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
      // A letter may be read after the exit. The channel's end is no help: a launcher's other children hold it open.
      await new Promise((read) => setImmediate(() => setImmediate(read)));
      ports = crash.finish();
      if (!ports || this.#isStopping) return code ?? 128 + constants.signals[signal];
    }
  }

  /** `isDelivered` if the process has had the signal already. */
  signal(signal: NodeJS.Signals, isDelivered: boolean): void {
    this.#isStopping ||= ENDING_SIGNALS.includes(signal);
    if (!isDelivered) this.#child?.kill(signal);
  }

  #start(inherited: Port[] | undefined): ChildProcess {
    const ports = inherited ?? [];
    const legacy: Legacy = {
      channel: CHANNEL,
      ports: ports.map(({ address }, index) => [address, CHANNEL + 1 + index]),
      isReplacement: inherited !== undefined,
    };
    // The empty variable comes before the one that Node adds, and so hides the channel from the program.
    const supervision = { NODE_CHANNEL_FD: '', [SUPERVISED]: JSON.stringify(legacy) };
    this.#child = spawn(process.execPath, [...PATCH_FLAGS, '--', ...this.args], {
      stdio: CAN_REPLACE ? [0, 1, 2, 'ipc', ...ports.map(({ handle }) => handle.fd)] : 'inherit',
      env: { ...this.env, ...(CAN_REPLACE && supervision) },
    });
    for (const { handle } of ports) handle.close();
    return this.#child;
  }
}

/** `finish` gives the child's ports, if it has asked to be replaced. */
function watchForCrash(child: ChildProcess): { finish(): Port[] | undefined } {
  const ports: Port[] = [];
  let deadline: NodeJS.Timeout | undefined;
  child.on('message', (letter: Letter, handle: unknown) => {
    if ('port' in letter) ports.push({ address: letter.port, handle: handle as Port['handle'] });
    else deadline ??= setTimeout(() => [letter.crashed, child.pid].forEach(kill), EXIT_PATIENCE_MS);
  });
  return {
    finish() {
      clearTimeout(deadline);
      if (child.connected) child.disconnect();
      return deadline && ports;
    },
  };
}

function kill(pid: number | undefined): void {
  try {
    if (pid) process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}
