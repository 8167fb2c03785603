import { membersOf } from '../../analyzer/query/index.js';
import type { Rule } from '../rule.js';

/** Node allows 3 renegotiations in 600 seconds. */
const SETTINGS: Record<string, (value: number) => boolean> = {
  CLIENT_RENEG_LIMIT: (count) => count >= 50,
  CLIENT_RENEG_WINDOW: (seconds) => seconds <= 10,
};

const server = (setting: string): string => `import https from 'node:https';
import tls from 'node:tls';
import { cert, key } from './secrets.js';

tls.CLIENT_RENEG_LIMIT = ${setting};
https.createServer({ cert, key }, (req, res) => res.end('ok')).listen(443);
`;

export const tlsRenegotiation: Rule = {
  id: 'tls-renegotiation',
  title: 'TLS renegotiation limit lifted',
  reports: '`tls.CLIENT_RENEG_LIMIT` set to 50 or more, or `tls.CLIENT_RENEG_WINDOW` set to 10 seconds or less.',
  harm:
    'Before TLS 1.3 a client can ask for a new handshake on the same connection. Each costs the server a private-key ' +
    'operation on the event loop, and the client far less, so Node allows three in ten minutes. It is always medium.',
  advice: 'Leave the limit at its default, or accept only TLS 1.3, which has no renegotiation.',
  defence: 'renegotiation',
  example: { slow: server('Infinity'), mended: server('3') },
  sinks: [{ api: `tls:{${Object.keys(SETTINGS).join()}}=`, needsNoInput: true }],

  *detect({ program }) {
    for (const [name, isLifted] of Object.entries(SETTINGS))
      for (const {
        site,
        args: [value],
      } of program.allCalls(`tls:${name}=`))
        if (membersOf(value).some((number) => typeof number === 'number' && isLifted(number)))
          yield {
            site,
            handler: 'event-loop',
            ms: Infinity,
            atMost: 'medium',
            heldUntil: 'the client lets go',
            growth: 'one handshake for each request of the client',
            headline: 'One client can keep the event loop busy with TLS handshakes',
            problem: `\`${name}\` lifts the limit on renegotiation`,
            advice: 'Remove this assignment.',
          };
  },
};
