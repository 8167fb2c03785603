/**
 * A library that calls the program back in ways that rows cannot say has a stand-in: a few lines of JavaScript that do
 * with values what it does. Stand-ins are data. The interpreter reads them, and Node never runs them.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoized } from '../memoized.js';

export const standInSource = memoized((name: string): string =>
  readFileSync(join(import.meta.dirname, 'stand-ins', `${name}.js`), 'utf8'),
);
