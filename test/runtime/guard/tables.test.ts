import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FollowingPolicy } from '../../../runtime/guard/accounting/following.js';
import { Gauge } from '../../../runtime/guard/accounting/gauge.js';
import { Ledger, SLICES } from '../../../runtime/guard/accounting/ledger.js';
import { findOutlier } from '../../../runtime/guard/accounting/outlier.js';
import { Penalties } from '../../../runtime/guard/accounting/penalties.js';
import { FairQueue } from '../../../runtime/guard/conditioning/fair-queue.js';

function charge(ledger: Ledger, name: string, requests: number, msEach: number, restMs = 0) {
  const { current, habit } = ledger.account(name);
  for (let count = 0; count < Math.min(requests, 9); count++) habit.note('/', count * restMs, count * restMs);
  current.requests += requests;
  for (let count = 0; count < requests; count++) current.addLoop(msEach);
}

describe('the ledger', () => {
  test('forgets what has left the window', () => {
    const ledger = new Ledger(10);
    charge(ledger, 'a', 2, 5);
    for (let count = 1; count < SLICES; count++) ledger.moveOn();
    expect(ledger.heaviest(5)).toEqual([{ name: 'a', requests: 2, loopMs: 10, poolMs: 0 }]);
    ledger.moveOn();
    expect(ledger.size).toBe(0);
  });

  test('stays bounded under a million clients, and keeps the heavy one', () => {
    const ledger = new Ledger(100);
    charge(ledger, 'heavy', 5, 100);
    for (let client = 0; client < 1e6; client++) charge(ledger, String(client), 1, 1);
    expect(ledger.size).toBeLessThanOrEqual(100);
    expect(ledger.heaviest(1)).toMatchObject([{ name: 'heavy', loopMs: 500 }]);
  });
});

describe('the client to refuse', () => {
  type Use = [requests: number, msEach: number, restMs?: number];
  const outlier = (uses: Use[], withRecord?: number) => {
    const ledger = new Ledger(1000);
    uses.forEach((use, index) => charge(ledger, String(index), ...use));
    const hasRecord = (name: string) => name === String(withRecord);
    return findOutlier(ledger.standings(), hasRecord, { windowMs: 3000, outlierFactor: 10 })?.account.name;
  };
  const times = (count: number, use: Use) => Array<Use>(count).fill(use);

  // prettier-ignore
  test.each<[string, Use[], string | undefined]>([
    ['a few dear requests', [[5, 100], ...times(16, [700, 0.2])], '0'],
    ['many cheap ones', [[10_000, 0.2], ...times(5, [50, 0.2])], '0'],
    ['stalls longer than the window', [[2, 5000], [6, 0.2]], '0'],
    ['the heaviest of several', [[9, 100], [8, 100], [8, 100], ...times(3, [50, 0.2])], '0'],
    ['not one that met a pause of the machine', [[1, 900], ...times(100, [100, 0.2])], undefined],
    ['not the largest of many small ones', [[1000, 0.2], ...times(500, [25, 0.2])], undefined],
    ['not a proxy beside a health check', [[3000, 1], [2, 0.2]], undefined],
    ['not a proxy beside many', [[200, 15], ...times(30, [3, 0.2, 1000])], undefined],
    ['one that starves a crowd of slow readers', [[30, 100], ...times(60, [1, 0.2, 1000])], '0'],
    ['not the victim of a flood that has just begun', [[14_000, 0.2], [6, 20]], undefined],
  ])('%s', (_, uses, name) => expect(outlier(uses)).toBe(name));

  test('is not a likely proxy, nor anyone on the word of allowed clients', () => {
    const ledger = new Ledger(10);
    const refused = () => findOutlier(ledger.standings(), () => false, { windowMs: 3000, outlierFactor: 10 });
    charge(ledger, 'heavy', 3000, 1);
    charge(ledger, 'light', 60, 0.2);
    expect(refused()).toBeDefined();
    ledger.account('heavy').isForwarder = true;
    expect(refused()).toBeUndefined();
    ledger.account('heavy').isForwarder = false;
    ledger.account('light').isExempt = true;
    expect(refused()).toBeUndefined();
  });

  test('one that returns need not be the heaviest', () => {
    // prettier-ignore
    const uses: Use[] = [[12_000, 0.2], [5, 100]];
    expect([outlier(uses), outlier(uses, 1)]).toEqual([undefined, '1']);
  });

  test('is nobody among clients that are alike', () => {
    const spread = fc.double({ min: 1, max: 2, noNaN: true });
    fc.assert(
      fc.property(
        fc.integer({ min: 1, max: 100 }),
        fc.integer({ min: 1, max: 500 }),
        fc.array(fc.tuple(spread, spread)),
        (requests, ms, all) => {
          expect(outlier(all.map(([more, dearer]) => [Math.floor(requests * more), ms * dearer]))).toBeUndefined();
        },
      ),
    );
  });
});

test('a penalty doubles up to its cap, and starts afresh after as long a good spell', () => {
  const penalties = new Penalties({ refuseMs: 5, maxRefuseMs: 30, maxClients: 2 });
  expect([0, 10, 25, 50, 111].map((time) => penalties.impose('a', time).forMs)).toEqual([5, 10, 20, 30, 5]);
  expect([112, 117].map((time) => penalties.remainingMs('a', time))).toEqual([4, 0]);
  for (const client of ['b', 'c']) penalties.impose(client, 112);
  expect(penalties.strikes('a', 112)).toBe(0);
});

test('the server is busy from above 75% to below 35%', () => {
  const gauge = new Gauge({ busyAbove: 0.75, calmBelow: 0.35 });
  let activeMs = 0;
  const states = [0, 0.7, 0.8, 0.4, 0.3, 0.7].map((use, index) => {
    gauge.read({ time: 500 * index, activeMs: (activeMs += 500 * use), poolMs: 0 });
    return gauge.isBusy;
  });
  expect(states).toEqual([false, false, true, true, false, false]);
});

test('lifelines are followed on a quiet server, and on a full one when its load is unexplained', () => {
  const policy = new FollowingPolicy();
  const full = { ms: 250, requests: 2000, activeMs: 250, directMs: 175, isBusy: true, isPoolCrowded: false };
  const after = (periods: number, change = {}) =>
    Array.from({ length: periods }, () => policy.review({ ...full, ...change })).at(-1);
  expect(after(1, { requests: 5, isBusy: false })).toBe(true);
  expect([after(1), after(20)]).toEqual([false, false]);
  expect([after(1, { directMs: 100 }), after(20)]).toEqual([true, false]);
  expect([after(1, { isPoolCrowded: true }), after(20)]).toEqual([true, false]);
  policy.suspect();
  expect([after(1), after(20)]).toEqual([true, false]);
  expect(after(100, { requests: 40, directMs: 4 })).toBe(true);
});

describe('the fair queue', () => {
  function drain(queue: FairQueue<string>, rounds: (item: string) => number = () => 1) {
    let order = '';
    for (let item; (item = queue.take()); queue.settle(rounds(item))) order += item;
    return order;
  }
  function filled(items: string, capacity = 100) {
    const queue = new FairQueue<string>(capacity);
    return { queue, shed: [...items].flatMap((item) => queue.add(item, item) ?? []) };
  }

  test('serves the least recently served subnet first', () => {
    const { queue } = filled('aaaabbc');
    expect(drain(queue)).toBe('abcabaa');
    for (const item of 'ad') queue.add(item, item);
    expect(drain(queue)).toBe('da');
  });

  test('counts a long request as several', () => {
    expect(drain(filled('aabbbb').queue, (item) => (item === 'a' ? 3 : 1))).toBe('abbbab');
  });

  test('when full, takes from the longest line and loses nothing else', () => {
    expect(filled('aaabc', 4).shed).toEqual(['a']);
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom(...'abcde'), size: 'medium' }),
        fc.integer({ min: 1, max: 9 }),
        (items, capacity) => {
          const { queue, shed } = filled(items, capacity);
          expect(queue.size).toBe(Math.min(items.length, capacity));
          expect([...drain(queue), ...shed].sort()).toEqual([...items].sort());
        },
      ),
    );
  });
});
