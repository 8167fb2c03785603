import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { InputSource } from '../../api/index.js';
import { exampleOf } from '../../analyzer/regex/example.js';
import type { Case, Plan } from '../../harness/plan.js';
import { bytesOf, type Payload } from '../../harness/prober/payload.js';
import { archives, bombs, collections, documents, loops, numbers } from '../../harness/prober/payloads/amounts.js';
import { injectedPatterns, regexPayloads } from '../../harness/prober/payloads/regex.js';
import { requestsTo } from '../../harness/prober/requests.js';
import { Session } from '../../harness/prober/session.js';
import type { Target } from '../../harness/prober/target.js';
import { finding, lifeline, place } from '../support/results.js';

const NO_WORDS = { strings: [], properties: [] };
const anyText = fc.string({ unit: 'binary', minLength: 1, maxLength: 8 });
const evaluate = (payload: Payload, scale: number) => new Function('zlib', `return ${payload.written(scale)}`)(zlib);

test('the input that is reported is the input that was sent', () => {
  const attack = fc.record({
    parts: fc.array(fc.record({ prefix: anyText, pump: anyText }), { minLength: 1, maxLength: 2 }),
    suffix: anyText,
  });
  fc.assert(
    fc.property(attack, anyText, (slow, word) => {
      const regex = { source: '', flags: '', degree: 2, slowInput: { ...slow, description: '' } };
      for (const payload of regexPayloads(regex, { ...NO_WORDS, strings: [word] }))
        expect(evaluate(payload, 3)).toBe(payload.slow(3));
    }),
  );
  for (const payload of [bombs, collections, documents, injectedPatterns, loops, numbers].flatMap((make) => make()))
    expect(evaluate(payload, 5)).toEqual(payload.slow(5));
});

test('a control is about as large as its slow input', () => {
  for (const payload of [archives, bombs, collections, documents, injectedPatterns, loops].flatMap((make) => make())) {
    const scale = payload.scales[2]!;
    const [slow, control] = [payload.slow(scale), payload.controls(scale)[0]!].map(bytesOf) as [number, number];
    expect(Math.abs(control - slow)).toBeLessThan(Math.max(40, slow / 10));
  }
});

// eslint-disable-next-line no-control-regex
test.each([/\x1b\[(\d+)*m/, /^(?:https?|ftp):\/\/[^\s/]{3}\b/i, /\p{Lu}+[^a-z]/u])(
  'an example of %s matches it',
  (regex) => {
    expect(exampleOf(regex.source, regex.flags)).toMatch(regex);
  },
);

function firstRequest(source: Pick<InputSource, 'part' | 'path' | 'format'>, maxBytes = 16_384) {
  const route = lifeline({ route: { method: 'POST', path: '/users/:name' } });
  const inputs = [{ ...source, maxBytes, lifelineId: route.id, at: place('a.js', 1) }];
  const item = { finding: finding({ inputs }), lifelines: [route], words: NO_WORDS } as unknown as Case;
  return requestsTo(0, item, { headers: {} } as Plan, numbers()[0]!)[0]!;
}

test.each([
  ['params', ['name'], undefined, (url: string) => decodeURIComponent(url.slice('/users/'.length))],
  ['query', ['q'], undefined, (url: string) => new URL(url, 'http://localhost').searchParams.get('q')],
  ['body', ['q'], 'form', (_: string, body: string) => new URLSearchParams(body).get('q')],
  ['body', ['user', '[]'], 'json', (_: string, body: string) => JSON.parse(body).user[0]],
] as const)('any text arrives unchanged in %s %j', async (part, path, format, read) => {
  let arrived: unknown;
  const server = createServer(async (req, res) => res.end(void (arrived = read(req.url!, await readAll(req)))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const target = { ports: [(server.address() as AddressInfo).port], session: new Session() } as Target;
  const carrier = firstRequest({ part, path: [...path], format });
  await fc.assert(
    fc.asyncProperty(fc.oneof(anyText, fc.string({ minLength: 1 })), async (text) => {
      await carrier.carry(text)(target, new AbortController().signal);
      expect(arrived).toBe(text);
    }),
  );
});

test('the limit counts the bytes as they are sent', () => {
  const { fits } = firstRequest({ part: 'query', path: ['q'] }, 1000);
  expect([fits('a'.repeat(800)), fits('\n'.repeat(800))]).toEqual([true, false]);
});
