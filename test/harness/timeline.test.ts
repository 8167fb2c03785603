import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { TargetEvent } from '../../harness/agent/protocol.js';
import { Timeline, WATCHDOG_MS } from '../../harness/prober/timeline.js';
import type { RuntimeEvent } from '../../runtime/events.js';

const at = (file: string) => [{ function: null, file, line: 1, column: 1 }];

function stall(id: string, file: string, from: number, to?: number, handler = 'event-loop') {
  const event = (type: string, time: number) =>
    ({
      type,
      id,
      pid: 1,
      handler,
      api: null,
      stack: at(file),
      time: new Date(time).toISOString(),
      elapsedMs: time - from,
    }) as RuntimeEvent;
  return [event('stall', from + WATCHDOG_MS), ...(to === undefined ? [] : [event('stall-end', to)])];
}

const work = (time: number, loopMs: number, file?: string, poolMs = 0): TargetEvent[] => [
  { type: 'cpu', pid: 1, at: time, loopMs, poolMs },
  ...(file ? [{ type: 'sample' as const, pid: 1, stack: at(file) }] : []),
];

function timelineOf(...events: TargetEvent[][]) {
  const timeline = new Timeline({ fallsOn: (stack) => stack[0]?.file === 'own.js' });
  for (const event of events.flat()) timeline.add(event);
  return timeline;
}

test('a stall is worth its CPU time, however long a busy machine made it', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 500 }), fc.integer({ min: 500, max: 60_000 }), (cpuMs, clockMs) => {
      expect(timelineOf(stall('a', 'own.js', 0, clockMs), work(clockMs, cpuMs, 'own.js')).ownMs).toBe(cpuMs);
    }),
  );
});

test('time goes to where it was spent, wherever the watchdog happened to look', () => {
  const events = [work(30, 30, 'other.js'), work(400, 300, 'own.js')];
  expect(timelineOf(stall('a', 'other.js', 0, 400), ...events)).toMatchObject({ ownMs: 300, worstMs: 330 });
  expect(timelineOf(stall('a', 'own.js', 0, 400), work(30, 30, 'own.js'), work(400, 300, 'other.js')).ownMs).toBe(30);
});

test('short callbacks do not add up to a stall', () => {
  const starts = [0, 100, 200, 300, 400];
  const runs = starts.map((from) => work(from + 40, 40, 'own.js'));
  expect(timelineOf(...runs).ownMs).toBe(WATCHDOG_MS);
  expect(timelineOf(...runs, ...starts.map((from) => stall(`at ${from}`, 'own.js', from, from + 50))).ownMs).toBe(40);
});

test('a native call that never returns is placed by the watchdog', () => {
  expect(timelineOf(stall('a', 'own.js', 0), work(900, 800))).toMatchObject({ ownMs: 800, isHeld: true });
});

test("a pool task is charged the other threads' time", () => {
  expect(timelineOf(stall('a', 'own.js', 0, 900, 'worker-pool'), work(800, 20, 'other.js', 600)).ownMs).toBe(600);
});

test.each([
  [['node:internal/timers'], 500],
  [['node:internal/util/debuglog', 'node:internal/timers'], 500],
  [['own.js', 'node:internal/timers'], 0],
  [['node:internal/modules/cjs/loader'], 0],
])('a main thread seen in %j has been idle for %i ms', (files, idleMs) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const timeline = timelineOf([{ type: 'sample', pid: 1, stack: [] }]);
  vi.advanceTimersByTime(500);
  timeline.add({ type: 'sample', pid: 1, stack: files.flatMap(at) });
  expect(timeline.idleMs).toBe(idleMs);
});
