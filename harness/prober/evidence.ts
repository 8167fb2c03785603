/** What was seen of a finding that is not confirmed, and the verdict that follows. */
import { stripVTControlCharacters } from 'node:util';
import type { Confirmation } from '../../analyzer/result.js';
import { duration, size } from '../../analyzer/units.js';
import type { Launch, Plan } from '../plan.js';
import type { Outcome } from './climb.js';
import { nameOf } from './launch.js';
import type { Payload } from './payload.js';
import type { StartFailure } from './target.js';

const DOUBTS = {
  'control-stalled': 'the line stalled, but so did a harmless input of the same size',
  unrepeatable: 'the line stalled once, but not when the input was sent again',
  'stalled-elsewhere': 'the input stalled other code before it could stall this line',
};

const ASKS_FOR_LOGIN = /^answered (?:40[137]|30\d \(to .*(?:log-?in|sign-?in|auth))/i;
const MISSING = /Cannot find (?:module|package) '([^']+)'|: (?:\d+: )?(\S+): (?:command )?not found/;

export class Evidence {
  /** Whether the line could have been seen to run: it needs no source map, or has one. */
  isMapped = false;
  #quick?: { ms: number; size: number; payload: Payload };
  #doubt?: string;
  #failure?: { launch: Launch; error: StartFailure };
  readonly #answers = new Map<string, number>();
  readonly #contacts = new Set<string>();

  get hasRun(): boolean {
    return this.#quick !== undefined || this.#doubt !== undefined;
  }

  climbed(outcome: Exclude<Outcome, { kind: 'confirmed' }>, payload: Payload): void {
    if (outcome.kind !== 'quick') this.#doubt ??= DOUBTS[outcome.kind];
    else {
      const { ms = 0, size = 0 } = this.#quick ?? {};
      this.#quick = { ms: Math.max(ms, outcome.ms), size: Math.max(size, outcome.size), payload };
    }
  }

  missed(answer: string): void {
    this.#answers.set(answer, (this.#answers.get(answer) ?? 0) + 1);
  }

  failedToStart(launch: Launch, error: StartFailure, wasUp: boolean): void {
    this.#failure ??= { launch, error };
    this.contacted(error.contacts);
    if (this.hasRun && wasUp) this.#doubt ??= `the line ran, but ${nameOf(launch)} could not be started again`;
  }

  contacted(places: Iterable<string>): void {
    for (const place of places) this.#contacts.add(place);
  }

  verdict(plan: Plan, isLate: boolean): Confirmation {
    const { status, reason = '' } = this.#judge(isLate);
    // The scratch folder is gone by the time that anyone reads this.
    return { status, reason: reason.replaceAll(`${plan.root}/`, '').replaceAll(plan.scratch, '…').slice(0, 400) };
  }

  #judge(isLate: boolean): Confirmation {
    const unsupported = (reason: string): Confirmation => ({ status: 'unsupported', reason });
    const inconclusive = (reason: string): Confirmation => ({ status: 'inconclusive', reason });
    if (this.#doubt) return inconclusive(this.#doubt);
    if (this.#quick) return { status: 'not-reproduced', reason: describeQuick(this.#quick) };

    const answers = [...this.#answers].sort(([, a], [, b]) => b - a).map(([answer]) => answer);
    const refusal = answers.find((answer) => ASKS_FOR_LOGIN.test(answer));
    const [contact] = this.#contacts;
    if (refusal)
      return unsupported(`needs a login: the server ${refusal}. Set confirm.login or confirm.headers in the config`);
    if (contact) return unsupported(`needs a database or another service: it tried to connect to ${contact}`);
    if (isLate) return inconclusive('time ran out before any input reached the line');
    const hint = this.isMapped ? '' : '. If it runs compiled code, build that with source maps';
    if (answers.length > 0) return inconclusive(`no input reached the line: the target ${answers[0]}${hint}`);
    if (!this.#failure) return unsupported('found no way to start the server. Set confirm.start in the config');

    const { launch, error } = this.#failure;
    const stderr = stripVTControlCharacters(error.stderr);
    const [, module, program] = MISSING.exec(stderr) ?? [];
    if (module && /^(?:[./]|\w:\\)/.test(module)) return unsupported(`needs a build: ${module} is missing`);
    if (module ?? program) return unsupported(`needs its dependencies installed: ${module ?? program} is missing`);
    if (stderr.includes('ERR_UNKNOWN_FILE_EXTENSION'))
      return unsupported(`needs a build: Node cannot load ${nameOf(launch)}`);
    const lastWords = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr.trim().split('\n').at(-1);
    return inconclusive(`${nameOf(launch)} ${error.message}${lastWords ? `: ${lastWords}` : ''}`);
  }
}

function describeQuick({ ms, size: largest, payload }: { ms: number; size: number; payload: Payload }): string {
  if (payload.waits) return `the line ran, and did not wait for ${payload.waits}`;
  const inputs = payload.isNumber ? `numbers up to ${largest}` : `inputs of up to ${size(largest)}`;
  return `the line ran, and took ${ms < 10 ? 'under 10 ms' : `at most ${duration(ms)}`} on ${inputs}`;
}
