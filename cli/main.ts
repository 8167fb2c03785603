#!/usr/bin/env node
import { readFileSync } from 'node:fs';

// Editors and scripts ask for the version often, and the argument parser takes as long to load as Node does.
if (process.argv.length === 3 && process.argv[2] === '--version') {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
    version: string;
  };
  console.log(version);
} else {
  const { tolerateClosedPipes } = await import('./closed-pipe.js');
  const { claimProcess } = await import('../scheduler/tuning.js');
  const { runProgram } = await import('./program.js');
  tolerateClosedPipes();
  claimProcess();
  await runProgram(process.argv.slice(2));
}
