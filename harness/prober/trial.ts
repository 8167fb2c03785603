/** Tries one finding: small inputs find the guesses that reach its line, and those are raised until they stall it. */
import type { Confirmation } from '../../analyzer/result.js';
import { isTypeScript } from '../places.js';
import type { Case, Plan } from '../plan.js';
import { callsInto } from './calls.js';
import { interleave, type Carrier } from './carrier.js';
import { climb, observe, type Guess } from './climb.js';
import { Evidence } from './evidence.js';
import { messagesTo } from './messages.js';
import type { Payload } from './payload.js';
import { payloadsFor } from './payloads/index.js';
import { requestsTo } from './requests.js';
import { StartFailure, Target } from './target.js';
import { witnessTo } from './witnesses.js';

const TIME_LIMIT_MS = 90_000;
const MOST_CARRIERS = 400;
/** For each payload: how many of the carriers that reach the line are climbed. */
const CLIMBS = { first: 24, later: 4 };
const THOROUGH_ROUNDS = 2;
/** How many carriers that have not reached the line are tried again with each further payload. */
const RETRIED = 12;
const ACCEPTED = /^(?:returned|answered 2|took)/;
/**
 * A wrong guess may crash the target or go unanswered, but one that does so to every input is given up on: after four
 * losses in a row, or enough silences to have tried each of its paths. An answer takes one point off.
 */
const SETBACKS = { lost: 8, silent: 1, most: 32 };
/** Climbs that stall something, but prove nothing, take seconds each. Other text round the input may get past that. */
const MOST_DOUBTS = 8;

export class Trial {
  readonly #evidence = new Evidence();
  readonly #deadline = Date.now() + TIME_LIMIT_MS;
  /** Arguments that are text: given some, the line ran once, not once a character. A list there would be a misuse. */
  readonly #texts = new Set<string>();
  /** How often each carrier has crashed or hung this target before it got to the line. Once may be the machine's doing. */
  readonly #losses = new Map<string, number>();
  /** The carriers that the target took without complaint: with other text in them, they may get to the line. */
  readonly #accepted = new Set<string>();
  #setbacks = 0;
  #doubts = 0;
  #target?: Target;

  constructor(
    private readonly item: Case,
    private readonly plan: Plan,
    /** Shared by a plan's trials: what has twice failed to start is not tried for the other findings. */
    private readonly failedLaunches: Map<string, StartFailure[]>,
  ) {}

  async run(): Promise<Confirmation> {
    const { item, plan } = this;
    const payloads = payloadsFor(item, plan);
    for (const launch of item.launches) {
      // Another way to start the same server would lead to the same line.
      if (this.#isLate || (this.#evidence.hasRun && launch.kind !== 'library')) continue;
      const target = (this.#target = new Target(launch, item, plan));
      let wasUp = false;
      try {
        await this.#startFirst(target);
        wasUp = true;
        const confirmation = await this.#search(target, payloads);
        if (confirmation) return confirmation;
      } catch (error) {
        if (!(error instanceof StartFailure)) throw error;
        this.#evidence.failedToStart(launch, error, wasUp);
      } finally {
        this.#evidence.contacted(target.contacts);
        this.#evidence.isMapped ||= target.hasSourceMap || !isTypeScript(item.finding.file);
        target.stop();
      }
    }
    return this.#evidence.verdict(plan, this.#isLate);
  }

  stop(): void {
    this.#target?.stop();
  }

  get #isLate(): boolean {
    return Date.now() > this.#deadline;
  }

  async #startFirst(target: Target): Promise<void> {
    // What the agent patches depends on the finding.
    const key = JSON.stringify([target.launch, this.item.culprit.kind, this.item.finding.rule === 'native-addon']);
    const failures = this.failedLaunches.get(key) ?? [];
    if (failures[1]) throw failures[1];
    await target.start().catch((error: StartFailure) => {
      this.failedLaunches.set(key, [...failures, error]);
      throw error;
    });
  }

  async #search(target: Target, payloads: Payload[]): Promise<Confirmation | undefined> {
    // What one way of starting the target did to a guess says nothing of the next.
    this.#losses.clear();
    this.#setbacks = this.#doubts = 0;
    const reaching = new Set<string>();
    const witnesses = payloads.filter(({ isWitness }) => isWitness).length;
    for (const [index, payload] of payloads.entries()) {
      // A witness has carriers of its own, so the guessing starts after it.
      const round = Math.max(0, index - witnesses);
      const all = this.#carriers(target, payload).filter(({ written }) => (this.#losses.get(written) ?? 0) < 2);
      const known = all.filter(({ written }) => reaching.has(written));
      const rank = ({ written }: Carrier): number => Number(!this.#accepted.has(written));
      const others = all.filter((one) => !known.includes(one)).sort((a, b) => rank(a) - rank(b));
      const carriers = round === 0 ? all : [...known, ...others.slice(0, RETRIED)];
      let climbs = round < THOROUGH_ROUNDS ? CLIMBS.first : CLIMBS.later;
      for (const carrier of carriers) {
        if (this.#isLate) return undefined;
        const guess = { target, carrier, payload };
        const reaches = await this.#reaches(guess);
        if (this.#setbacks >= SETBACKS.most) return undefined;
        if (!reaches) continue;
        reaching.add(carrier.written);
        const outcome = await climb(guess);
        if (outcome.kind === 'confirmed') return outcome.confirmation;
        this.#evidence.climbed(outcome, payload);
        if (outcome.kind !== 'quick') {
          if (++this.#doubts >= MOST_DOUBTS) return undefined;
          if (outcome.kind !== 'unrepeatable' && index < payloads.length - 1) break;
        }
        // A wait has one size, so trying it costs no more than finding the line did.
        if (!payload.waits && --climbs === 0) break;
      }
    }
    return undefined;
  }

  #carriers({ launch, ports }: Target, payload: Payload): Carrier[] {
    const { item, plan } = this;
    if (payload.isWitness) return witnessTo(launch, ports, item, plan, payload);
    if (launch.kind === 'library') return callsInto(launch.module, item).slice(0, MOST_CARRIERS);
    const guesses = ports.flatMap((_, index) => [requestsTo, messagesTo].map((to) => to(index, item, plan, payload)));
    return interleave(guesses).slice(0, MOST_CARRIERS);
  }

  async #reaches(guess: Guess): Promise<boolean> {
    const { payload, carrier: { slot } } = guess; // prettier-ignore
    if (slot?.isList && this.#texts.has(slot.name)) return false;
    const [smallest = 1] = payload.scales;
    const [value = ''] = payload.waits ? payload.controls(smallest) : [payload.slow(smallest)];
    const { runs, setback, answer } = await observe(guess, value);
    if (slot && !slot.isList && runs === 1) this.#texts.add(slot.name);
    const reaches = runs > 0;
    if (!reaches) this.#evidence.missed(answer);
    if (ACCEPTED.test(answer)) this.#accepted.add(guess.carrier.written);
    const { written } = guess.carrier;
    if (!reaches && setback === 'lost') this.#losses.set(written, (this.#losses.get(written) ?? 0) + 1);
    this.#setbacks = reaches ? 0 : Math.max(0, this.#setbacks + (setback ? SETBACKS[setback] : -1));
    return reaches;
  }
}
