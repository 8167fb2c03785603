/** The name of the diagnostics_channel that carries every `RuntimeEvent`. */
export const CHANNEL = 'ehp-scan:runtime';

export interface Frame {
  function: string | null;
  /** An absolute path, `node:…` for Node's own code, or null for a built-in or evaluated code. */
  file: string | null;
  line: number | null;
  column: number | null;
  /** Set if a source map gave the place: where it is in the code that ran. */
  generated?: Position;
}

export interface Position {
  file: string | null;
  line: number | null;
  column: number | null;
}

/** A line that a stall was seen on, and for how long. */
export interface HotLine extends Position {
  ms: number;
}

export interface RequestSummary {
  method: string;
  /** The route's pattern, unless full URLs were asked for. */
  url: string;
  address: string | null;
}

/** Where a handler is held, and for whom. */
export interface Place {
  /** The Node API that was called, where one is known to hold the handler: `crypto.pbkdf2Sync`. */
  api: string | null;
  /** Innermost first. For a pool task, the stack that queued it. */
  stack: Frame[];
  request: RequestSummary | null;
}

export interface RuntimeEvent extends Place, Position {
  /**
   * `stall`: still stuck. `stall-end`: that stall is over. `timeout`: a TimeoutError was raised. `crash`: that timeout
   * has left the process in doubt, and it is ending.
   */
  type: 'stall' | 'stall-end' | 'timeout' | 'crash';
  /** Shared by a `stall` and its `stall-end`; unique within a process. */
  id: string;
  pid: number;
  time: string;
  handler: 'event-loop' | 'worker-pool';
  elapsedMs: number;
  timeoutMs: number;
  /** For a stall of the event loop: where its time has gone, longest first. */
  lines?: HotLine[];
  /** For a crash. */
  reason?: string;
}

type Facts = Pick<RuntimeEvent, 'type' | 'id' | 'handler' | 'elapsedMs' | 'timeoutMs'>;

export function createEvent(facts: Facts, { api, stack, request }: Place): RuntimeEvent {
  const { file = null, line = null, column = null } = stack.find(isApplicationFrame) ?? {};
  const elapsedMs = Math.round(facts.elapsedMs);
  const time = new Date().toISOString();
  return { ...facts, elapsedMs, pid: process.pid, time, file, line, column, api, request, stack };
}

export function endOf(stall: RuntimeEvent, elapsedMs: number): RuntimeEvent {
  return { ...stall, type: 'stall-end', time: new Date().toISOString(), elapsedMs: Math.round(elapsedMs) };
}

export function isApplicationFrame({ file }: Frame): boolean {
  return file !== null && !file.startsWith('node:');
}
