import { closeSync, openSync, readSync, rmSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import type { TargetEvent } from '../agent/protocol.js';

/** Follows the file that the target's processes append to. Unlike a pipe, it reaches through a shell or a `cluster`. */
export class EventLog {
  readonly #descriptor: number;
  readonly #buffer = Buffer.alloc(2 ** 20);
  readonly #decoder = new StringDecoder();
  #unfinished = '';

  constructor(readonly file: string) {
    this.#descriptor = openSync(file, 'w+');
  }

  /** The events since the last call. */
  read(): TargetEvent[] {
    const bytes = this.#buffer.subarray(0, readSync(this.#descriptor, this.#buffer));
    const lines = (this.#unfinished + this.#decoder.write(bytes)).split('\n');
    this.#unfinished = lines.pop() ?? '';
    return lines.map((line) => asRun(JSON.parse(line) as TargetEvent));
  }

  close(): void {
    closeSync(this.#descriptor);
    rmSync(this.file, { force: true });
  }
}

/** The agent's own samples are of the code that ran, and a finding may be in that code and not in its source. */
function asRun(event: TargetEvent): TargetEvent {
  if (event.type !== 'stall') return event;
  return { ...event, stack: event.stack.map((frame) => ({ ...frame, ...frame.generated })) };
}
