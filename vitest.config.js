import { availableParallelism } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { defineConfig } from 'vitest/config';
import { ROOT, SOURCE_FOLDERS, staleSource } from './scripts/stale-source.js';

const stale = staleSource();
if (stale) throw new Error(`Tests run the build, and ${stale} is newer than that. Run \`npm run build\` first.`);

/**
 * Tests import the source, and get its build, which Node loads by itself. That is the code which their threads and
 * commands run too, and it is much faster than what vitest makes of the source.
 */
const useTheBuild = {
  name: 'use-the-build',
  enforce: 'pre',
  resolveId(source, importer) {
    if (!importer || !source.startsWith('.')) return null;
    const path = relative(ROOT, join(dirname(importer), source));
    return SOURCE_FOLDERS.includes(path.split(sep)[0]) ? join(ROOT, 'dist', path) : null;
  },
};

/** It starts so many processes that a confirmation beside it could be starved, so it runs alone. */
const OTHER_VERSIONS = 'test/e2e/runtime-versions.test.ts';

export default defineConfig({
  plugins: [useTheBuild],
  test: {
    // Generous, because CI runners are busy and the runtime's tests wait for real stalls.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    restoreMocks: true,
    unstubEnvs: true,
    server: { deps: { external: [/\/dist\//] } },
    setupFiles: ['test/support/setup.ts'],
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**'],
          setupFiles: ['test/support/no-proxy.ts'],
          // Files share a process, so that the analyzer is loaded and compiled once in each.
          isolate: false,
          // As scheduler/tuning.ts does for the command: less time goes on optimising and on collecting garbage.
          execArgv: [
            '--max-inlined-bytecode-size=80',
            '--max-inlined-bytecode-size-cumulative=120',
            '--max-semi-space-size=64',
          ],
          // One more than the cores, since the runtime's tests spend much of their time waiting.
          maxWorkers: availableParallelism() + 1,
        },
      },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          exclude: [OTHER_VERSIONS],
          testTimeout: 600_000,
          maxWorkers: availableParallelism(),
          maxConcurrency: availableParallelism(),
          sequence: { groupOrder: 1 },
        },
      },
      { extends: true, test: { name: 'e2e-versions', include: [OTHER_VERSIONS], sequence: { groupOrder: 2 } } },
    ],
  },
});
