import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { peerOf, prefixOf } from '../addresses.js';
import type { Closure } from '../events.js';
import type { ConditioningSettings } from './options.js';

/** What a connection waits for. All but `server` are the client's doing, and are named as their closing would be. */
type Phase = Closure | 'server';

/** `kept`: never closed. `unproven`: a transfer or a stream too young to have shown progress. */
export type Verdict = 'kept' | 'unproven' | 'stalled';

/** libuv's counters. The socket's own take a write as done when it is queued. */
interface Handle {
  bytesRead: number;
  bytesWritten: number;
  writeQueueSize: number;
}

export const handleOf = (socket: Socket): Handle | undefined => Reflect.get(socket, '_handle') ?? undefined;

/** One accepted connection. It is told only of its requests, and works out the rest when it is looked at. */
export class Connection {
  phase: Phase = 'incomplete';
  /** When the phase began, or when its progress ran out. */
  since: number;
  /** The socket that carries its requests, which under TLS is not the one that was accepted. */
  socket: Socket;
  #request: IncomingMessage | undefined;
  #response: ServerResponse | undefined;
  #isUpgraded = false;
  #lookedAt: number;
  #bytes = 0;
  #hasProgressed = false;
  #subnet: string | undefined;

  constructor(
    readonly accepted: Socket,
    time: number,
    private readonly settings: ConditioningSettings,
  ) {
    this.socket = accepted;
    this.since = this.#lookedAt = time;
  }

  get subnet(): string {
    return (this.#subnet ??= prefixOf(peerOf(this.accepted), this.settings.ipv4Prefix, this.settings.ipv6Prefix));
  }

  onRequest(request: IncomingMessage, response: ServerResponse, time: number): void {
    this.#request = request;
    this.#response = response;
    this.phase = 'server';
    this.since = this.#lookedAt = time;
    // So that an upload has something to show at the first look.
    if (request.method !== 'GET') this.#enter('slow-body', time, handleOf(this.accepted)?.bytesRead ?? 0);
  }

  onUpgrade(): void {
    this.#isUpgraded = true;
    this.#request = this.#response = undefined;
  }

  look(time: number): Verdict {
    const handle = handleOf(this.accepted);
    if (!handle) return 'kept';
    const phase = this.#phaseNow(handle);
    const bytes = bytesThatCount(phase, handle);
    if (phase === this.phase) this.#credit(bytes - this.#bytes, time);
    else this.#enter(phase, phase === 'idle' ? this.#lookedAt : time, bytes, phase !== 'idle');
    this.#bytes = bytes;
    this.#lookedAt = time;

    if (phase === 'idle') this.#request = this.#response = undefined;
    if (phase === 'incomplete' || phase === 'idle') return 'stalled';
    if (phase === 'server' || this.since > time) return 'kept';
    const graceMs = phase === 'silent-stream' ? this.settings.maxSilenceMs : this.settings.maxPauseMs;
    return !this.#hasProgressed && time - this.since < graceMs ? 'unproven' : 'stalled';
  }

  close(): void {
    // After a plain close the kernel would keep all that the client has not read.
    const canReset = this.socket === this.accepted && this.socket.remoteAddress && !this.socket.writableEnded;
    if (this.phase === 'slow-reader' && canReset) this.socket.resetAndDestroy();
    else this.socket.destroy();
  }

  #phaseNow({ writeQueueSize }: Handle): Phase {
    if (writeQueueSize > 0) return 'slow-reader';
    if (this.#isUpgraded) return 'silent-stream';
    const [request, response] = [this.#request, this.#response];
    if (!request || !response) return this.phase;
    // A body that the application has stopped reading is not the client's delay.
    if (!request.complete && request.readableLength < request.readableHighWaterMark) return 'slow-body';
    if (response.writableFinished) return 'idle';
    return response.headersSent ? 'silent-stream' : 'server';
  }

  /** A stream that fills its buffer and empties it again changes phase, and keeps the time that it has earned. */
  #enter(phase: Phase, time: number, bytes: number, keepsCredit = false): void {
    this.#hasProgressed = false;
    this.since = keepsCredit ? Math.min(Math.max(this.since, time), time + this.settings.maxPauseMs) : time;
    this.phase = phase;
    this.#bytes = bytes;
  }

  /** A transfer's bytes buy time at the minimum rate. On a stream, any byte is a sign of life. */
  #credit(bytes: number, time: number): void {
    if (bytes <= 0) return;
    const { minBytesPerSecond, maxPauseMs, maxSilenceMs } = this.settings;
    const bought = Math.max(this.since, this.#lookedAt - maxPauseMs) + (1000 * bytes) / minBytesPerSecond;
    this.since = this.phase === 'silent-stream' ? time + maxSilenceMs : Math.min(bought, time + maxPauseMs);
    this.#hasProgressed ||= this.since > time;
  }
}

function bytesThatCount(phase: Phase, { bytesRead, bytesWritten, writeQueueSize }: Handle): number {
  const bytesSent = bytesWritten - writeQueueSize;
  if (phase === 'slow-body') return bytesRead;
  if (phase === 'slow-reader') return bytesSent;
  return phase === 'silent-stream' ? bytesRead + bytesSent : 0;
}
