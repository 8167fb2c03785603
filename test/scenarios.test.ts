import { readdirSync } from 'node:fs';
import { describe } from 'vitest';
import { testScenarios } from './support/scenarios.js';

const folder = new URL('scenarios/', import.meta.url);

describe.each(readdirSync(folder))('%s', (name) => testScenarios(new URL(name, folder)));
