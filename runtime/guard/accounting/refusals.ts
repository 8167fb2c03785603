import type { ServerResponse } from 'node:http';
import { setTimeout } from '../../time.js';
import { turnAway } from '../turn-away.js';

const DELAY_MS = 100;
const MOST_DELAYED = 1000;

let delayed: [response: ServerResponse, retryAfterMs: number][] = [];

/** Answers 429 after a moment: a client that asks again at once would otherwise keep the loop busy refusing it. */
export function refuse(response: ServerResponse, retryAfterMs: number): void {
  if (delayed.length >= MOST_DELAYED) return turnAway(response, 429, retryAfterMs);
  if (delayed.push([response, retryAfterMs]) === 1) setTimeout(answerDelayed, DELAY_MS);
}

function answerDelayed(): void {
  const due = delayed;
  delayed = [];
  for (const [response, retryAfterMs] of due) turnAway(response, 429, retryAfterMs);
}
