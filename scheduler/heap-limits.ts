import { totalmem } from 'node:os';
import type { ResourceLimits } from 'node:worker_threads';

/** For a thread that analyses. */
export const HEAP_LIMITS: ResourceLimits = {
  /** Most of what a job makes lives until it ends, so a small nursery copies it for nothing. */
  maxYoungGenerationSizeMb: 192,
  /** Node's default is 2 GB on most machines, and a tangled server needs more. */
  maxOldGenerationSizeMb: Math.ceil(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20),
};
