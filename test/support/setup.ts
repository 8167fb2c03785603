import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { aroundEach } from 'vitest';
import { cleaningUp } from './clean-up.js';

fc.configureGlobal({ seed: 2018, numRuns: 100 });

// Shared, so that a regex is judged and a module instrumented once; and not the user's own, which scratch projects would litter.
process.env.XDG_CACHE_HOME = join(tmpdir(), 'ehp-scan-test-cache');

// A hook belongs here or in a test file: files share their other modules, which are therefore run only once.
aroundEach((run, { task }) => (task.concurrent ? cleaningUp(run) : run()));
