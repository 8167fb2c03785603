// Writes docs/rules from the guides that stand beside the rules. Run it as `npm run docs:rules`.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { guidePages } from '../dist/reports/guide/markdown.js';
import { guides } from '../dist/rules/index.js';

const folder = join(import.meta.dirname, '../docs/rules');
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const [name, text] of Object.entries(guidePages(guides))) writeFileSync(join(folder, name), text);
