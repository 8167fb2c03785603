/** What passes between a survey and the child that scans for it. */
import type { Failure, PackageScan } from './result.js';

export interface Limits {
  /** For each request to the registry, and for the scan. */
  timeoutMs: number;
  /** The resident size of the scanning process. */
  memoryBytes: number;
}

/** The child's one argument, as JSON. */
export interface Orders {
  memoryBytes: number;
  /** The child removes it if its parent is killed. */
  scratch: string;
}

export interface Task {
  /** `name@version` */
  id: string;
  tarball: string;
  /** Where to unpack it. */
  folder: string;
  cache: boolean;
}

export type Answer = { scan: PackageScan; residentBytes: number } | { failure: Failure };

/** The last words of the child's watchdog, and of V8 too. */
export const OUT_OF_MEMORY = 'out of memory';
