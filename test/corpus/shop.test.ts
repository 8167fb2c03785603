import { expect, test } from 'vitest';
import { scan } from '../../api/index.js';
import { scanFiles } from '../support/scenarios.js';
import { inBrief, SHOP, SHOP_FILES, SHOP_FINDINGS } from '../support/shop.js';

test('the example shop has four findings on seven routes', async () => {
  const { findings, lifelines, coverage } = (await scan({ targets: [SHOP], cache: false })).result;
  expect(inBrief(findings)).toEqual(SHOP_FINDINGS);
  expect(lifelines).toHaveLength(7);
  expect(coverage).toMatchObject({ files: 6, skipped: [], undecided: [] });
});

test.each([
  ['PUT /api/accounts/:id/address', 'routes/accounts.js', ' || address.length > 200', ''],
  ['GET /api/orders/receipt', 'routes/orders.js', 'basename(req.query.name)', 'req.query.name'],
  ['GET /api/products/suggestions', 'routes/products.js', 'Math.min', 'Math.max'],
])('%s is safe only thanks to its guard', async (route, file, guard, instead) => {
  const { findings } = await scanFiles({ ...SHOP_FILES, [file]: SHOP_FILES[file]!.replace(guard, instead) });
  expect(findings.flatMap(({ lifelines }) => lifelines)).toContain(route);
});
