/** The three laws of the engine. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { ScanResult } from '../../api/index.js';
import { scanFiles } from '../support/scenarios.js';
import { filesOf, harmlessRoutes, isFaulty, order, plantedIn, routes, STRUCTURES, type Service } from './services.js';

/** What is said of each finding, but for what depends on its place. */
const essence = ({ findings }: ScanResult) =>
  findings
    .map(({ shape, severity, confidence, lifelines, cost }) => ({
      shape,
      severity,
      confidence,
      lifelines: lifelines.toSorted(),
      estimateMs: cost.estimateMs,
    }))
    .sort((a, b) => a.shape.localeCompare(b.shape));

const scanned = (service: Service) => scanFiles(filesOf(service));

/** Two scans would also agree if both were blind. */
function expectFaultsFound({ findings }: ScanResult, { routes }: Pick<Service, 'routes'>) {
  const faulty = routes.filter(isFaulty).map(({ name }) => `GET /${name}`);
  expect(findings.flatMap(({ lifelines }) => lifelines).sort()).toEqual(faulty.sort());
}

test.each(['files', 'routes', 'functions'] as const)('the order of %s does not matter', (part) =>
  fc.assert(
    fc.asyncProperty(routes, order, order, async (routes, order, other) => {
      const before = await scanned({ routes, order });
      const after = await scanned({ routes, order: { ...order, [part]: other[part] } });
      expect(essence(after)).toEqual(essence(before));
      expectFaultsFound(before, { routes });
    }),
    { numRuns: 10, endOnFailure: true },
  ),
);

test('more code hides nothing', () =>
  fc.assert(
    fc.asyncProperty(routes, harmlessRoutes, order, async (routes, harmless, order) => {
      const placed = (result: ScanResult) => [essence(result), result.findings.map(({ file, line }) => [file, line])];
      const before = await scanned({ routes, order });
      const after = await scanned({ routes: [...routes, ...harmless], order });
      expect(placed(after)).toEqual(placed(before));
      expectFaultsFound(before, { routes });
    }),
    { numRuns: 15, endOnFailure: true },
  ));

describe('nothing is dropped in silence', () => {
  const LARGEST = 1000;
  const size = fc.oneof(fc.integer({ min: 2, max: 20 }), fc.integer({ min: 20, max: 200 }));

  async function outcomeOf(structure: string) {
    const { findings, coverage } = await scanFiles({ 'app.js': plantedIn(structure) });
    expect(coverage.skipped).toEqual([]);
    if (findings.some(({ line, lifelines }) => line === 1 && lifelines.includes('GET /'))) return 'found';
    return coverage.undecided.length > 0 ? 'undecided' : 'dropped';
  }

  test.each(Object.entries(STRUCTURES))('at the end of %s', async (_, structure) => {
    // To call everything undecided would keep the law too.
    expect(await outcomeOf(structure(1))).toBe('found');
    await fc.assert(
      fc.asyncProperty(size, async (size) => {
        expect(await outcomeOf(structure(size))).not.toBe('dropped');
      }),
      { numRuns: 6, examples: [[LARGEST]] },
    );
  });
});
