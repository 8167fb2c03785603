import { TEXT } from '../../analyzer/query/index.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import { expressApp, reached } from '../rule.js';
import type { InputSink, Rule } from '../rule.js';

const SINKS: InputSink[] = [{ api: 'dns:{,promises.}{lookup,lookupService}' }];

export const dnsLookup: Rule = {
  id: 'dns-lookup',
  title: 'DNS lookup of a name from input',
  reports: '`dns.lookup` and `dns.lookupService` of a name or address that the client chooses.',
  harm:
    "`lookup` calls the system's blocking resolver on a pool thread. A client that names a host whose name server " +
    'never answers holds that thread until the resolver gives up, which takes ten seconds or more by default, and ' +
    'every outgoing connection of the process waits behind it.',
  advice: 'Use `dns.resolve4` and `dns.resolve6`, which ask the network without a thread, or allow only known names.',
  defence: 'pool',
  example: {
    slow: expressApp(
      "import dns from 'node:dns/promises';",
      `
app.get('/address', async (req, res) => {
  res.json(await dns.lookup(req.query.host));
});`,
    ),
    mended: expressApp(
      "import dns from 'node:dns/promises';",
      `
app.get('/address', async (req, res) => {
  res.json(await dns.resolve4(req.query.host));
});`,
    ),
  },
  sinks: SINKS,

  *detect({ program }) {
    for (const { call, cause } of reached(program, SINKS, TEXT))
      yield {
        site: call.site,
        cause,
        handler: 'worker-pool',
        ms: MEDIUM_MS,
        heldUntil: 'the resolver gives up',
        growth: 'set by the client',
        problem: 'the client chooses the name to look up, and so the name server',
        advice: 'Use `dns.resolve4` or `dns.resolve6`, which take no pool thread.',
      };
  },
};
