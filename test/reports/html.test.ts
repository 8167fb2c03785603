import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { chart } from '../../reports/html/chart.js';
import { layOut } from '../../reports/html/graph-layout.js';
import { html } from '../../reports/html/index.js';
import { finding, largeReport, lifeline, report, reportOfText } from '../support/results.js';

test('scanned text adds no tag and ends none', () => {
  const tagsOf = (text: string) => html(reportOfText(text)).match(/<[/!]?[\w-]+/g);
  const unit = fc.constantFrom(...'a"\'&<>', '</noscript>', '</script>', '<!--', '<img src=x onerror=f()>');
  const plain = tagsOf('a');
  fc.assert(fc.property(fc.string({ unit, minLength: 1 }), (text) => void expect(tagsOf(text)).toEqual(plain)));
});

test('the page names nothing to fetch', () => {
  expect(html(report())).not.toMatch(/\b(src=|href="(?!#))|url\(|@import|https?:/);
});

test('what routes share of their graphs is in the page once', () => {
  const [few, many] = [10, 1010].map((routes) => html(largeReport(5, routes)).length);
  expect((many! - few!) / 1000).toBeLessThan(250);
});

test('gaps are named by their kind, and what is left out by its folder', () => {
  const undecided = [{ file: 'a.js', line: 1, reason: 'r' }];
  const coverage = { ...report().result.coverage, undecided, leftOut: 2, leftOutIn: [{ folder: 'dist', files: 2 }] };
  expect(html(report({ coverage }))).toMatch(/Gaps: 1 question left undecided.*dist\/<\/code> 2 files/s);
});

describe('the layout of a graph', () => {
  const graphOf = (size: number, pairs: [number, number][], slow = -1) =>
    lifeline({
      vertices: Array.from({ length: size }, (_, id) => ({
        ...lifeline().vertices[0]!,
        id,
        handler: id % 3 === 2 ? 'worker-pool' : 'event-loop',
        findings: id === slow ? ['f1'] : [],
      })),
      edges: pairs.map(([from, to]) => ({ from, to })),
    });
  const pairs = fc.array(fc.tuple(fc.nat(11), fc.nat(11)), { maxLength: 30 });

  test('gives each vertex a cell of its own, even among cycles', () => {
    fc.assert(
      fc.property(pairs, (edges) => {
        const { cells } = layOut(graphOf(12, edges));
        expect(new Set(cells.map(({ vertex, column, row }) => `${vertex.handler} ${column} ${row}`)).size).toBe(12);
      }),
    );
  });

  test('draws every edge of an acyclic graph', () => {
    fc.assert(
      fc.property(pairs, (edges) => {
        const acyclic = edges.filter(([from, to]) => from > to);
        expect(layOut(graphOf(12, acyclic)).edges).toHaveLength(acyclic.length);
      }),
    );
  });

  test('keeps the slow vertex of a huge lifeline', () => {
    const chain = Array.from({ length: 19_999 }, (_, id): [number, number] => [id, id + 1]);
    const { cells, omitted } = layOut(graphOf(20_000, chain, 15_000));
    expect(cells.at(-1)).toMatchObject({ vertex: { id: 15_000 }, column: 39 });
    expect(omitted).toBe(19_960);
  });
});

test('a chart stays inside its frame, whatever the curve', () => {
  const point = fc.record({ bytes: fc.nat(), ms: fc.double({ min: 0, max: 86_400_000, noNaN: true }) });
  fc.assert(
    fc.property(fc.array(point, { minLength: 2 }), (points) => {
      const svg = chart({ ...finding().cost, curve: points.toSorted((a, b) => a.bytes - b.bytes) });
      for (const [, x, y] of svg.matchAll(/cx="(.*?)" cy="(.*?)"/g)) {
        expect([Number(x) > 0, Number(x) < 320, Number(y) > 0, Number(y) < 176]).not.toContain(false);
      }
    }),
  );
  expect(chart(finding().cost).match(/<circle/g)).toHaveLength(3);
});
