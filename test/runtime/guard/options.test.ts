import type { IncomingMessage } from 'node:http';
import { BlockList } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clients } from '../../../runtime/guard/accounting/names.js';
import { settleAccounting } from '../../../runtime/guard/accounting/options.js';
import { prefixOf, within } from '../../../runtime/guard/addresses.js';
import { readGuardConfig } from '../../../runtime/guard/config.js';
import { accountResources, conditionConnections, offload, type AccountingOptions } from '../../../runtime/index.js';
import { ehpScan } from '../../support/command.js';
import { project } from '../../support/project.js';

describe('a client', () => {
  const clientOf = (remoteAddress: string | undefined, headers = {}, options: AccountingOptions = {}) =>
    clients(settleAccounting('test', options))({ socket: { remoteAddress }, headers } as IncomingMessage);
  const trustProxies = ['10.0.0.0/8', 'unix'];

  test.each([
    ['::ffff:203.0.113.7', undefined, '203.0.113.7'],
    ['2001:db8:0:1:a:b:c:d', undefined, '2001:db8:0:1::/64'],
    ['fe80::1%br-lan.2', undefined, 'fe80::/64'],
    ['203.0.113.7', '198.51.100.1', '203.0.113.7'],
    ['10.0.0.1', '192.0.2.1, 198.51.100.1, 10.0.0.2', '198.51.100.1'],
    ['::ffff:10.0.0.1', '198.51.100.1:4711', '198.51.100.1'],
    ['10.0.0.1', '[2001:DB8::7]:4711', '2001:db8::/64'],
    ['10.0.0.1', '::ffff:c633:6401', '198.51.100.1'],
    [undefined, '198.51.100.1', '198.51.100.1'],
  ])('at %s, forwarding for %s, is %s', (peer, forwarded, name) => {
    expect(clientOf(peer, { 'x-forwarded-for': forwarded }, { trustProxies })).toMatchObject({ name, isExempt: false });
  });

  test('may be an unnamed proxy only if it forwards from inside', () => {
    const isForwarder = (peer: string) => clientOf(peer, { 'x-forwarded-for': '192.0.2.1' }).isForwarder;
    expect(['10.0.0.1', '::1', '203.0.113.7'].map(isForwarder)).toEqual([true, true, false]);
    expect(clientOf('10.0.0.1').isForwarder).toBe(false);
  });

  test('is read from the one header that is named', () => {
    const headers = { forwarded: 'for=192.0.2.1, proto=https;For="[2001:db8::7]:1"', 'x-forwarded-for': '192.0.2.2' };
    expect(clientOf('10.0.0.1', headers, { trustProxies, forwardedHeader: 'Forwarded' }).name).toBe('2001:db8::/64');
  });

  test('is never a named proxy, whatever its header holds', () => {
    const hop = fc.oneof(fc.string(), fc.ipV6(), fc.ipV4Extended());
    fc.assert(
      fc.property(fc.array(hop), fc.constantFrom('x-forwarded-for', 'forwarded'), (hops, forwardedHeader) => {
        const headers = { [forwardedHeader]: hops.join() };
        const { name, isExempt } = clientOf('10.0.0.1', headers, { trustProxies, forwardedHeader });
        expect(isExempt).toBe(name === '10.0.0.1');
      }),
    );
  });

  test('with a key cannot pass for an address, nor for a key that starts alike', () => {
    const withKey = (user: string) =>
      clientOf('192.0.2.1', { user }, { key: ({ headers }) => headers.user as string, allowKeys: ['ops'] });
    expect(withKey('192.0.2.2').name).toBe('key:192.0.2.2');
    expect(withKey('').name).toBe('192.0.2.1');
    expect(withKey('ops').isExempt).toBe(true);
    const [one, other] = ['1', '2'].map((end) => withKey('x'.repeat(9000) + end).name);
    expect(one).not.toBe(other);
    expect(one!.length).toBeLessThan(100);
  });

  test("is in a range exactly when Node's BlockList says so", () => {
    fc.assert(
      fc.property(fc.ipV4(), fc.ipV4(), fc.integer({ min: 1, max: 31 }), (base, address, bits) => {
        const list = new BlockList();
        list.addSubnet(base, bits);
        expect(within([`${base}/${bits}`])(address)).toBe(list.check(address));
        expect(prefixOf(base, bits, 64) === prefixOf(address, bits, 64)).toBe(list.check(address));
      }),
    );
  });
});

const here = import.meta.filename;

test.each<[(...args: never[]) => unknown, unknown[], string]>([
  [accountResources, [{ window: 1 }], 'accountResources: there is no option "window"; there are trustProxies, '],
  [accountResources, [{ busyAbove: 75 }], 'busyAbove must be a number from 0 to 1, not 75'],
  [accountResources, [{ busyAbove: 0.2 }], 'calmBelow (0.35) must not be above busyAbove (0.2)'],
  [accountResources, [{ refuseMs: '5s' }], "refuseMs must be a whole number from 1 to 2147483647, not '5s'"],
  [accountResources, [{ allow: ['10.0.0.0/33'] }], 'allow must be an array of addresses'],
  [accountResources, [{ allow: ['10.1'] }], "not [ '10.1' ]"],
  [accountResources, [{ trustProxies: true }], 'trustProxies must be an array'],
  [accountResources, [new Map()], 'the options must be an object'],
  [conditionConnections, [{ maxConnections: 0 }], 'maxConnections must be a whole number from 1'],
  [conditionConnections, [{ maxConnections: 2 ** 31 - 1 }], 'must be below the descriptor limit'],
  [offload, ['./work.js', 'f'], "must be an absolute path or a file URL, not './work.js'"],
  [offload, ['/no/such.js', 'f'], 'cannot find the module /no/such.js'],
  [offload, [here], "the export's name must be a string"],
  [offload, [here, 'f', { maxThreads: NaN }], 'offload: maxThreads must be a whole number from 1 to 1024, not NaN'],
])('wrong options are refused with the cause (%#)', (start, args, message) => {
  expect(() => start(...(args as never[]))).toThrow(message);
});

test.each(['utf8', 'utf16le'] as const)('an options file in %s with a byte order mark is read', (encoding) => {
  const text = '\ufeff{\r\n"trustProxies": ["private"], "accounting": { "refuseMs": 7 }, "conditioning": false }\r\n';
  expect(readGuardConfig(join(project({ file: Buffer.from(text, encoding) }), 'file'))).toMatchObject({
    accounting: { trustProxies: ['private'], refuseMs: 7, windowMs: 3000 },
    conditioning: false,
  });
});

test.each([
  ['missing.json', /^ehp-scan: cannot read .*missing\.json: ENOENT/],
  ['wrong.json', /^ehp-scan: .*wrong\.json: accounting: there is no option "ban"/],
  ['{ nonsense', /^ehp-scan: cannot read the guard's options: /],
])('--guard-options %s is refused before the script starts', (source, message) => {
  const cwd = project({ 'app.js': `console.log('started')`, 'wrong.json': '{ "accounting": { "ban": 1 } }' });
  const result = ehpScan(['run', '--guard-options', source, 'app.js'], { cwd });
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('--guard reaches the script, and does not keep it alive', () => {
  const listeners = `require('diagnostics_channel').hasSubscribers('ehp-scan:guard')`;
  const cwd = project({ 'app.js': `console.log(${listeners})` });
  expect(ehpScan(['run', '--guard', 'app.js'], { cwd })).toMatchObject({ status: 0, stdout: 'true\n', stderr: '' });
});
