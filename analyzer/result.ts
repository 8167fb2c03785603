/** What a scan hands out: plain data, exactly as `--format json` prints it. Fields are added, never removed. */

export const LEVELS = ['low', 'medium', 'high'] as const;

/** A severity or a confidence. */
export type Level = (typeof LEVELS)[number];

export const atLeast = (level: Level, floor: Level): boolean => LEVELS.indexOf(level) >= LEVELS.indexOf(floor);

export const ACCESS_LEVELS = ['public', 'signed-in', 'admin'] as const;

/** What a client needs to get somewhere. Where no check is proved, that is public. */
export type Access = (typeof ACCESS_LEVELS)[number];

export const needsAtMost = (access: Access, ceiling: Access): boolean =>
  ACCESS_LEVELS.indexOf(access) <= ACCESS_LEVELS.indexOf(ceiling);

export const mostOpen = (levels: readonly Access[]): Access =>
  ACCESS_LEVELS.find((level) => levels.includes(level)) ?? 'public';

export type Handler = 'event-loop' | 'worker-pool';

/** Lines and columns start at 1, columns count UTF-16 units, and the end is exclusive. */
export interface Place {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Step extends Place {
  note: string;
}

export interface Cost {
  /** The most bytes that reach the sink: null when nothing limits them, absent when size plays no part. */
  inputBytes?: number | null;
  /** What sets that size, such as "the default limit of express.json()". */
  limitedBy?: string;
  /** Such as "linear", "quadratic", "exponential" or "set by the client". */
  growth: string;
  /** The worst stall; null when it has no limit or would pass a day. */
  estimateMs: number | null;
  /** Set where no arithmetic applies, such as "the child process ends". The estimate is then only nominal. */
  heldUntil?: string;
  /** Estimated stalls at rising input sizes, where arithmetic applies. */
  curve?: { bytes: number; ms: number }[];
}

/** Text of the form `prefix + pump.repeat(n)` for each part in turn, then `suffix`. */
export interface SlowInput {
  parts: { prefix: string; pump: string }[];
  suffix: string;
  /** The same, for people: `'a' × 30 + '!'`. */
  description: string;
}

export interface RegexDetail {
  source: string;
  flags: string;
  degree: number | 'exponential';
  slowInput: SlowInput;
}

/** A value of a witness, of which some parts may be repeated any number of times. `samples.ts` spells it out. */
export type Sample =
  /** A number, a boolean, `null` or `undefined`, as it is written. */
  | { kind: 'literal'; code: string }
  /** Every second piece is repeated. Bytes are characters below 256. */
  | { kind: 'text' | 'bytes'; pieces: string[] }
  /** `json` is its one item as text, and `instance` is made from its items by the library's own class. */
  | { kind: 'list' | 'json' | 'instance'; items: Sample[]; repeats?: true }
  /** `more` is the value of further fields, one for each copy. */
  | { kind: 'record'; fields: Record<string, Sample>; more?: Sample }
  | { kind: 'callback' };

/** An input that stalls the code. The scan has found it by counting steps in its own interpreter, or knows it of a library. */
export interface Witness {
  /** For people: `query = { n: '1e12' }`, or `parse('a'.repeat(50000))`. */
  description: string;
  /** By the part of the request, or for an export as `STEP.ARGUMENT`, both counted from 0. */
  parts: Record<string, Sample>;
  /** For an export: the calls. */
  steps?: ExportStep[];
  /** The interpreter's steps at three sizes, where size is what sets the cost. */
  measured?: { bytes: number; steps: number }[];
}

export type InputPart =
  'url' | 'query' | 'params' | 'headers' | 'cookies' | 'body' | 'upload' | 'message' | 'argument' | 'stored';

/** Where one lifeline's input enters. */
export interface InputSource {
  lifelineId: string;
  /** Where that lifeline's route is declared. */
  at: Place;
  part: InputPart;
  /**
   * Fields from that part down: `['user', 'email']`. `[]` is any element or value and `{}` any key.
   * For an `argument`, the first is its index.
   */
  path: string[];
  /** The size that the source admits, before any guard; null when it has no limit. */
  maxBytes: number | null;
  /** How a body is parsed, where known. */
  format?: 'json' | 'form' | 'text' | 'raw' | 'multipart';
  /** Where this lifeline only keeps the input in memory: the ids of those that read it, and stall. */
  readBy?: string[];
  /** For stored text: where it enters the request that saves it. */
  savedAs?: InputSource;
}

export interface Confirmation {
  status: 'confirmed' | 'not-reproduced' | 'inconclusive' | 'unsupported';
  /** Why it is not confirmed. The other fields are set only when it is. */
  reason?: string;
  /** The stall at the finding's line: CPU time or, for a call that waits, time by the clock. */
  ms?: number;
  /** The target was ended while it was still held, so `ms` is a lower bound. */
  cutOff?: boolean;
  /** The longest stall, anywhere, on a harmless input of the same size. */
  controlMs?: number;
  /** Set where the length alone sets the time, so that the control had to be short. */
  controlBytes?: number;
  /** The stall at three rising sizes, of which the last is the input's. Absent where size plays no part. */
  growth?: { size: number; ms: number }[];
  /** A size is the input's length, or a number that the input spells. */
  sizeUnit?: 'bytes' | 'number';
  input?: ConfirmedInput;
}

export interface ConfirmedInput {
  /** A JavaScript expression: `'a'.repeat(30) + '!'`. */
  value: string;
  bytes: number;
  /** The request or the call, with `INPUT` for the value: `GET /search?q=INPUT`, `exports.parse({ text: INPUT })`. */
  sentAs: string;
  /** For a call, the file whose `exports` those are. */
  module?: string;
}

export interface Dependency {
  name: string;
  version: string;
  /** Package names, from the one that the project imports down to this one. */
  chain: string[];
}

/** One copy of a package in node_modules. */
export interface InstalledCopy {
  name: string;
  version: string;
  /** With links resolved. */
  folder: string;
  /** Set where its code was not all followed: no lifeline calls it, or model rows stood in for some calls. */
  use?: 'not-called' | 'partly-modelled';
}

export interface Finding extends Place {
  rule: string;
  severity: Level;
  confidence: Level;
  handler: Handler;
  /** The least that a client needs, over all its lifelines. */
  access: Access;
  /** Shared by the findings that one change mends. It is the fingerprint of the first of them. */
  cause: string;
  /** One sentence: which request holds what, for how long. */
  message: string;
  /** One or two sentences on how to mend this finding. */
  advice: string;
  /** Stays the same when lines move or code is reformatted; twins in one file differ. */
  fingerprint: string;
  /** The same for the same mistake wherever it stands: it outlives a renamed file or function, and twins share it. */
  shape: string;
  /** Names and ids of the lifelines that reach it, in the same order. */
  lifelines: string[];
  lifelineIds: string[];
  /** From the input to the sink, on the costliest lifeline, which is the first. */
  trace: Step[];
  related: Step[];
  cost: Cost;
  inputs: InputSource[];
  regex?: RegexDetail;
  witness?: Witness;
  /** Set when the place lies in node_modules. */
  dependency?: Dependency;
  confirmation?: Confirmation;
  /** Set by `--seen`, if it has stalled a running service. */
  seen?: Seen;
  /** Set when a baseline knows the finding, and it has grown worse since. */
  changes?: Change[];
}

/** The stalls and timeouts that a running service reported at one place. */
export interface Seen {
  count: number;
  totalMs: number;
  longestMs: number;
  /** The time of the latest. */
  last: string;
}

export interface UnexplainedStall extends Seen {
  /** As a finding's if it is in the project, else as the service knew it. Null in native code. */
  file: string | null;
  line: number | null;
  handler: Handler;
  api: string | null;
  /** The request that was last served there. */
  route: string | null;
}

/** How a finding has grown worse since the baseline, placed at the step that made it so. */
export interface Change extends Step {
  kind: 'severity' | 'lifeline';
}

export interface Vertex {
  id: number;
  kind: 'callback' | 'continuation' | 'pool-task';
  handler: Handler;
  label: string;
  file: string;
  line: number;
  /** Fingerprints of the findings that run in this vertex. */
  findings: string[];
}

/** One move from a library's module to an exported function. */
export type ExportStep = { get: string } | { invoke: 'call' | 'new' };

export interface Lifeline {
  id: string;
  /** `POST /api/users/:id`; `ALL /*` for a handler that takes every request. */
  name: string;
  kind: 'route' | 'message' | 'timer' | 'export';
  /** What a client needs for its handler to do its work. */
  access: Access;
  framework: string;
  package: string;
  file: string;
  line: number;
  route?: { method: string; path: string };
  /** How to get at an export: load `module`, then take the steps. The last one is the call that takes input. */
  export?: { module: string; steps: ExportStep[] };
  vertices: Vertex[];
  edges: { from: number; to: number }[];
}

export interface Skipped {
  file: string;
  reason: string;
}

/** A question that ran out of budget: neither a finding nor safe. */
export interface Undecided {
  file: string;
  line: number;
  reason: string;
}

export interface Coverage {
  files: number;
  lines: number;
  /** Files that could not be read, or not all of. */
  skipped: Skipped[];
  undecided: Undecided[];
  /** Files that are ignored, or that no entry point imports and that look like tests, docs, builds or browser code. */
  leftOut: number;
  /** Where those are, the most first: each under its outermost folder of which nothing was read, or else its own. */
  leftOutIn?: { folder: string; files: number }[];
  /** Findings that an ignore comment silenced. */
  silenced: number;
  /** Findings under the minimum severity. */
  belowSeverity: number;
  /** With `--deps`: the packages whose code was read, and those that are imported but that no lifeline calls. */
  dependencies?: InstalledCopy[];
}

/** An ignore comment that silences no finding of one of its rules. */
export interface UnusedIgnore {
  file: string;
  line: number;
  rule: string;
}

export interface ScanResult {
  schemaVersion: 1;
  findings: Finding[];
  lifelines: Lifeline[];
  coverage: Coverage;
  /** Set when they were asked for. */
  unusedIgnores?: UnusedIgnore[];
  /** Set when a baseline was applied: how many of its findings are left out above, how many no longer occur, and how many gaps it accepts. */
  baseline?: { known: number; gone: number; gaps?: number };
  /** Set by `--seen`: how many stalls the events held, and those that no finding explains, costliest first. */
  seen?: { stalls: number; unexplained: UnexplainedStall[] };
}

/** What `limitedBy` says of a check in the code. */
export const checkOnLine = (line: number): string => `the check on line ${line}`;
