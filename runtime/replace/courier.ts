// Only an IPC channel can carry a socket, and a program that had one would take itself for a forked child. So this
// process is started for the purpose. Its arguments are the sender's id and the addresses of descriptors 4 and up.
import net from 'node:net';
import type { Letter } from './protocol.js';

const FIRST_PORT = 4;
const [pid, ...addresses] = process.argv.slice(2);

/** A bare handle, which nobody accepts on: a `Server` would start to, in the process that received it. */
const handleOf = (descriptor: number): object => Reflect.get(net, '_createServerHandle')(null, null, null, descriptor);

const send = (letter: Letter, handle?: object): Promise<unknown> =>
  new Promise((sent) => process.send?.(letter, handle as never, undefined, sent));

// Each letter waits for the receipt of the socket before it.
process.channel?.ref();
for (const [index, port] of addresses.entries()) await send({ port }, handleOf(FIRST_PORT + index));
await send({ crashed: Number(pid) });
process.exit(0);
