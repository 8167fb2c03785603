import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';

export const SHOP = fileURLToPath(new URL('../../examples/shop', import.meta.url));

export const SHOP_FILES = Object.fromEntries(
  globSync('**/*.{js,json}', { cwd: SHOP, ignore: ['node_modules'] })
    .sort()
    .map((file) => [file, readFileSync(join(SHOP, file), 'utf8')]),
);

/** Each finding's severity, rule and routes. */
export const SHOP_FINDINGS = [
  'high file-read on GET /api/orders/invoice',
  'high redos on POST /api/accounts/signup',
  'high regex-injection on GET /api/products',
  'medium crypto-cost on POST /api/accounts/signup',
];

export const inBrief = (findings: { severity: string; rule: string; lifelines: string[] }[]) =>
  findings.map(({ severity, rule, lifelines }) => `${severity} ${rule} on ${lifelines.join(', ')}`).sort();
