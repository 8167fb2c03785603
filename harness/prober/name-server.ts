/** The name server of the sandbox's own loopback, which is where a resolver asks when it has no `resolv.conf`. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';

/** `.test` is reserved, and no one's. The first is never answered, and the second at once. */
export const [SILENT_NAME, PROMPT_NAME] = ['silent.example.test', 'prompt.example.test'];

const FLAGS_AT = 2;
/** An answer, with recursion asked for and available: no such name. */
const NO_SUCH_NAME = 0x8183;

export async function serveNames(): Promise<void> {
  const [silentLabel = ''] = SILENT_NAME.split('.');
  const server = createSocket('udp4', (query, { address, port }) => {
    if (query.length < FLAGS_AT + 2 || query.includes(silentLabel)) return;
    query.writeUInt16BE(NO_SUCH_NAME, FLAGS_AT);
    server.send(query, port, address);
  });
  await once(server.bind(53, '127.0.0.1').unref(), 'listening');
}
