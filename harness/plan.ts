/** What the prober is told: plain data, because it crosses into the sandbox as JSON. */
import type { Confirmation, Finding, Lifeline, Place } from '../analyzer/result.js';

export interface Plan {
  scratch: string;
  /** The scan's root, in the copy and where it really is. Stacks name both: dependencies are linked, not copied. */
  root: string;
  originalRoot: string;
  /** The package's folder in the copy. */
  folder: string;
  sandboxed: boolean;
  /** Whether the prober is to be the sandbox's name server. */
  servesNames: boolean;
  /** The file of the WebSocket client, which cannot be found by name from inside the sandbox. */
  webSocketModule: string;
  /** The user's variables for the target. */
  env: Record<string, string>;
  /** The user's headers for every request, such as a login. */
  headers: Record<string, string>;
  /** The user's requests that log in, after each start. */
  login: LoginRequest[];
  /** The shell command that builds the package, if it needs that. */
  build?: string;
  cases: Case[];
}

/** `{{name}}` in its texts stands for that field of an earlier reply. */
export interface LoginRequest {
  /** `POST`, if not given. */
  method?: string;
  path: string;
  headers?: Record<string, string>;
  json?: unknown;
  form?: Record<string, string>;
}

export interface Case {
  finding: Finding;
  /** Those that reach the finding, and the exports that can be called on what they return. */
  lifelines: Lifeline[];
  culprit: Culprit;
  words: Words;
  /** A text that the finding's regex matches. */
  example?: string;
  /** Ways to start the server or load the library, the likeliest first. */
  launches: Launch[];
}

/** Where a stall must be seen to be the finding's. Two kinds of finding stand at a line that no input ever runs. */
export type Culprit = ({ kind: 'code' } & Extent) | { kind: 'regex' } | { kind: 'body-parser' };

export interface Extent {
  /** The call or the loop that is reported. The line has run when this has. */
  step: Place;
  /** The code whose stall counts. */
  region: Place;
}

/** What the code along a finding's path spells out, nearest to the input first. */
export interface Words {
  strings: string[];
  properties: string[];
}

export type Launch =
  | { kind: 'command'; command: string; configured: boolean }
  | { kind: 'script'; file: string }
  /** Serves the handlers that a module exports, and with `factories` also those that its functions make. */
  | { kind: 'handlers'; file: string; factories: boolean }
  /** `file` is the `module` that the scan read, or what is built from it. */
  | { kind: 'library'; file: string; module: string };

/** One line of the prober's output. */
export interface Answer {
  index: number;
  confirmation: Confirmation;
}
