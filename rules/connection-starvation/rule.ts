import { membersOf } from '../../analyzer/query/index.js';
import type { Site, Stall, Value } from '../../analyzer/query/index.js';
import type { Rule } from '../rule.js';

const SERVERS = { api: '{http,https}:{createServer,Server}', needsNoInput: true } as const;

/** `server.timeout` is not here: it is off by default, and these three do its job. */
const TIMEOUTS = {
  headersTimeout: 'never finishes its headers',
  requestTimeout: 'never finishes its request',
  keepAliveTimeout: 'stays idle after a request',
};

/** A day is as good as never. */
const ENDLESS_MS = 86_400_000;

const server = (options: string): string => `import http from 'node:http';

http.createServer(${options}, (req, res) => res.end('ok')).listen(3000);
`;

export const connectionStarvation: Rule = {
  id: 'connection-starvation',
  title: 'Server timeouts switched off',
  reports:
    'A `headersTimeout`, `requestTimeout` or `keepAliveTimeout` that is set to 0, or to a day or more, as an option ' +
    'of a server or by assignment.',
  harm:
    'These timeouts are what close the connection of a client that sends a byte now and then. Without them a few ' +
    "thousand such clients use up the process's descriptors, and nobody else can connect. It is always medium.",
  advice: 'Leave the timeouts on. Where uploads take long, raise `requestTimeout` to what the slowest needs.',
  defence: 'connections',
  example: {
    slow: server('{ requestTimeout: 0 }'),
    mended: server('{ requestTimeout: 15 * 60_000 }'),
  },
  sinks: [SERVERS, { api: `http#Server:{${Object.keys(TIMEOUTS).join()}}=`, needsNoInput: true }],

  *detect({ program }) {
    const isOff = (value: Value): boolean =>
      membersOf(value).every((ms) => typeof ms === 'number' && (ms === 0 || ms >= ENDLESS_MS));
    for (const [name, client] of Object.entries(TIMEOUTS)) {
      const options = program
        .allCalls(SERVERS.api)
        .flatMap((call) => program.options(call, `0.${name}`).map(({ value }) => ({ site: call.site, value })));
      const assigned = program.allCalls(`http#Server:${name}=`).map(({ site, args: [value] }) => ({ site, value }));
      for (const { site, value } of [...options, ...assigned]) if (isOff(value)) yield stall(site, name, client);
    }
  },
};

const stall = (site: Site, name: string, client: string): Stall => ({
  site,
  handler: 'event-loop',
  ms: Infinity,
  atMost: 'medium',
  heldUntil: 'the client lets go',
  growth: 'one connection for each slow client',
  headline: `A client that ${client} keeps its connection for ever`,
  problem: `\`${name}\` is switched off`,
  advice: `Leave \`${name}\` at its default, or set it to what the slowest honest client needs.`,
});
