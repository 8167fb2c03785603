import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';

fc.configureGlobal({ seed: 2018, numRuns: 100 });

// Shared, so that a regex is judged once in a run; and not the user's own, which scratch projects would litter.
process.env.XDG_CACHE_HOME = join(tmpdir(), 'ehp-scan-test-cache');
