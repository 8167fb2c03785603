/** How V8 is set up for analysis. */
import { totalmem } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import type { ResourceLimits } from 'node:worker_threads';

/** For a thread that analyses. */
export const HEAP_LIMITS: ResourceLimits = {
  /** Most of what a job makes lives until it ends, so a small nursery copies it for nothing. */
  maxYoungGenerationSizeMb: 192,
  /** Node's default is 2 GB on most machines, and a tangled server needs more. */
  maxOldGenerationSizeMb: Math.ceil(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20),
};

const OWNS_PROCESS = 'ehp-scan owns the process';
/** From here on V8 has a quicker compiler for code that is only warm, and needs no help. */
const FIRST_NODE_WITH_MAGLEV = 24;

/** V8's flags hold for all threads, so only the command may set them. A program that uses the library keeps its own. */
export const claimProcess = (): void => setEnvironmentData(OWNS_PROCESS, true);

/**
 * A scan is over before much inlining pays: V8 spends as long on optimising the interpreter as on running it. Call this
 * once the modules are loaded, since saved bytecode is refused under other flags.
 */
export function inlineLess(): void {
  if (!getEnvironmentData(OWNS_PROCESS) || parseInt(process.versions.node) >= FIRST_NODE_WITH_MAGLEV) return;
  // Only this budget may change while V8 compiles. It reads the limit for one function twice, and aborts if they differ.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=120');
}

/** For threads that analyse side by side, or again and again. V8 would let each heap grow to four times what is in use. */
export function collectSooner(): void {
  if (getEnvironmentData(OWNS_PROCESS)) setFlagsFromString('--heap-growing-percent=50');
}
