// A client that can choose its address, which autocannon cannot, and that leaves most of its core to the server.
import { connect, type Socket } from 'node:net';

export const ORDINARY = '/users/42';

export interface Answer {
  /** 0 if there was none. */
  status: number;
  /** When the request was sent, in seconds from the start of the load. */
  sentAt: number;
  ms: number;
}

export const head = (path: string, more = '', method = 'GET'): string =>
  `${method} ${path} HTTP/1.1\r\nHost: localhost\r\n${more}\r\n`;

/** Everything that is sent to one server, and ends together. */
export class Load {
  readonly #start = performance.now();
  readonly #sockets = new Set<Socket>();
  readonly #timers: NodeJS.Timeout[] = [];

  constructor(private readonly port: number) {}

  open(localAddress: string): Socket {
    const socket = connect({ host: '127.0.0.1', port: this.port, localAddress, noDelay: true });
    this.#sockets.add(socket);
    return socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket));
  }

  every(ms: number, work: () => void): void {
    this.#timers.push(setInterval(work, ms));
  }

  /** One connection that asks again as soon as it is answered. Each answer is small enough to come in one piece. */
  stream(from: string, path: string, answers: Answer[]): void {
    const request = Buffer.from(head(path));
    const socket = this.open(from);
    let sent = performance.now();
    socket.write(request);
    socket.on('data', (chunk) => {
      answers.push(this.#answer(sent, chunk));
      sent = performance.now();
      socket.write(request);
    });
    socket.on('close', () => answers.push(this.#answer(sent)));
  }

  /** One request on a connection of its own. */
  once(from: string, path: string, patienceMs: number): Promise<Answer> {
    const sent = performance.now();
    const socket = this.open(from).setTimeout(patienceMs, () => socket.destroy());
    socket.write(head(path, 'Connection: close\r\n'));
    return new Promise((resolve) => {
      socket.on('data', (chunk) => resolve(this.#answer(sent, chunk))).on('close', () => resolve(this.#answer(sent)));
    });
  }

  /** Requests that are still waiting are recorded as unanswered. */
  async stop(): Promise<void> {
    this.#timers.forEach(clearInterval);
    await Promise.all(
      [...this.#sockets].map((socket) => new Promise((closed) => socket.destroy().on('close', closed))),
    );
  }

  #answer(sent: number, chunk?: Buffer): Answer {
    const status = Number(chunk?.toString('latin1', 9, 12) ?? 0);
    return { status, sentAt: (sent - this.#start) / 1000, ms: performance.now() - sent };
  }
}

export const between = (answers: Answer[], from: number, to: number): Answer[] =>
  answers.filter(({ sentAt }) => sentAt >= from && sentAt < to);

export const withStatus = (answers: Answer[], wanted: number): number =>
  answers.filter(({ status }) => status === wanted).length;

export const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)] ?? NaN;

/** A point for each step of time from `from`, which becomes the plot's 0. */
export function curve(
  { from, to, step }: Record<'from' | 'to' | 'step', number>,
  valueIn: (from: number, to: number) => number,
): [number, number][] {
  return Array.from({ length: Math.round((to - from) / step) }, (_, index) => [
    (index + 0.5) * step,
    valueIn(from + index * step, from + (index + 1) * step),
  ]);
}
