/** What the prober and the code that it puts into the target say to each other. */
import type { ExportStep, Handler, Place } from '../../analyzer/result.js';
import type { Frame, RuntimeEvent } from '../../runtime/events.js';
import type { Culprit, Extent } from '../plan.js';

/** The variable that carries the `Orders`. */
export const ORDERS = 'EHP_SCAN_ORDERS';

export interface Orders extends Extent {
  /** The file that every process of the target appends its events to, as JSON lines. */
  log: string;
  culprit: Culprit['kind'];
  /** The finding's place, and the absolute paths that its file may be loaded under. */
  place: Place;
  paths: string[];
  regexSource?: string;
  /** For a finding about an add-on: where that does its work. */
  addonHandler?: Handler;
  /** Whether the network is already cut off. */
  sandboxed: boolean;
  proberPid: number;
}

export type AgentEvent =
  | { type: 'listening'; port: number }
  /** The host has loaded the module. */
  | { type: 'ready' }
  /** The finding's line was reached. */
  | { type: 'ran' }
  /** The finding's code was found in a compiled script. */
  | { type: 'compiled'; region: Place }
  | { type: 'connecting'; to: string }
  | { type: 'threw'; message: string }
  | { type: 'out-of-memory' }
  /** CPU time of the main thread and of the others, since the last such event. The next `sample` says where it went. */
  | { type: 'cpu'; pid: number; at: number; loopMs: number; poolMs: number }
  | { type: 'sample'; pid: number; stack: Frame[] };

export type TargetEvent = AgentEvent | RuntimeEvent;

/** The function of unseen.ts that a regex runs in, if it is the finding's and the scan saw no line run it. */
export const REGEX_FRAME = 'runReportedRegex';

/** How each JSON document that the prober sends begins. */
export const DOCUMENT_START = '[{},{},';

/** The key, in the symbol registry, of the global function that gives the main thread's stack. */
export const WHERE = 'ehp-scan.where';

export const MEMORY_LIMIT_MB = 2048;

/** One move from a library's module to the call that takes the input. */
export type Move = Extract<ExportStep, { get: string }> | { invoke: 'call' | 'new'; args: unknown[] };

/** These stand for arguments that cannot be sent to another process: a function, and an object with every method. */
export const CALLBACK = '() => {}';
/** Under this name stand the arguments of an instance, of the first class that the same call makes or uses. */
export const INSTANCE = 'new Own';
export const LISTENER = 'new Proxy({}, { get: () => () => {} })';
