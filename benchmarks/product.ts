import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

/** The built command, which benchmarks start as a user would. */
export const COMMAND = fileURLToPath(new URL('../bundle/main.js', import.meta.url));
export const { version: VERSION } = createRequire(import.meta.url)('../../package.json') as { version: string };
