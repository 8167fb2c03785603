// Following lifelines takes async hooks, which a server with many small requests would feel. Such a server times only
// each request's first callback and its body's events, for as long as those explain its load as well as they used to.

/** What happened between two reviews. */
export interface Period {
  ms: number;
  requests: number;
  activeMs: number;
  /** The part of `activeMs` that is charged without following. */
  directMs: number;
  /** In this period itself: the tail of a burst has too few requests to explain anything. */
  isBusy: boolean;
  isPoolCrowded: boolean;
}

const MANY_REQUESTS_A_SECOND = 200;
/** With this much of each request unexplained, following is cheap beside it. */
const DEAR_REQUEST_MS = 1;
/** The explained share falls to this part of its usual level when unseen work takes the other 30% of the loop. */
const SUSPICIOUS_FALL = 0.7;
const LEARNING_RATE = 0.2;
const SPELL_MS = 3000;
/** Switching back and forth would throw away optimised code each time. */
const CALM_MS = 30_000;

export class FollowingPolicy {
  #usualShare = 0.5;
  #spellLeftMs = 0;
  #calmMs = CALM_MS;

  /** Starts a spell of following, whatever the load shows. */
  suspect(): void {
    this.#spellLeftMs = SPELL_MS;
  }

  /** Whether to follow in the next period. */
  review({ ms, requests, activeMs, directMs, isBusy, isPoolCrowded }: Period): boolean {
    const share = Math.min(directMs / activeMs, 1) || 0;
    const isUnexplained =
      activeMs - directMs > DEAR_REQUEST_MS * requests || share < SUSPICIOUS_FALL * this.#usualShare;
    this.#spellLeftMs = isPoolCrowded || (isBusy && isUnexplained) ? SPELL_MS : this.#spellLeftMs - ms;
    this.#calmMs = requests > (MANY_REQUESTS_A_SECOND * ms) / 1000 ? 0 : this.#calmMs + ms;
    // A lower share becomes the usual one only while it is being looked into, so it cannot be crept down to.
    if (isBusy && (this.#spellLeftMs > 0 || share > this.#usualShare)) {
      this.#usualShare += LEARNING_RATE * (share - this.#usualShare);
    }
    return this.#spellLeftMs > 0 || this.#calmMs >= CALM_MS;
  }
}
