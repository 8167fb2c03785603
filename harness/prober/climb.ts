/** Raises one payload on one carrier until it stalls the finding's line, then holds it against a control. */
import type { Confirmation } from '../../analyzer/result.js';
import { MEDIUM_MS } from '../../analyzer/severity.js';
import type { Carrier } from './carrier.js';
import { bytesOf, type Payload, type Value } from './payload.js';
import { LONGEST_WAIT_MS, type Observation, type Target } from './target.js';

export interface Guess {
  target: Target;
  carrier: Carrier;
  payload: Payload;
}

export type Outcome =
  | { kind: 'confirmed'; confirmation: Confirmation }
  /** `ms` is the longest that the line took, and `size` that of the largest input. */
  | { kind: 'quick'; ms: number; size: number }
  | { kind: 'control-stalled' | 'stalled-elsewhere' | 'unrepeatable' };

type Control = Observation & { bytes: number };

/** What counts as a stall, and what is clearly enough of one to stop at. */
const STALL_MS = MEDIUM_MS;
const CLEAR_MS = 2 * STALL_MS;
/** Under this, two steps up the ladder are still safe. */
const NEGLIGIBLE_MS = 5;

export async function climb(guess: Guess): Promise<Outcome> {
  const { payload } = guess;
  if (payload.waits) return hold(guess);
  const climbed = new Map<number, number>();
  let [index, top] = [0, 0];
  for (let scale; (scale = scaleAt(index, guess, top)) !== undefined;) {
    const seen = await observe(guess, payload.slow(scale));
    climbed.set((top = scale), seen.ownMs);
    if (seen.ownMs >= CLEAR_MS || (seen.cutOff && seen.ownMs >= STALL_MS)) return prove(guess, scale, climbed);
    if (seen.cutOff) return { kind: 'stalled-elsewhere' };
    index = Math.min(
      index + (seen.worstMs + seen.ownMs < NEGLIGIBLE_MS ? 2 : 1),
      Math.max(index + 1, payload.scales.length - 1),
    );
  }
  const longestMs = Math.max(0, ...climbed.values());
  return longestMs >= STALL_MS
    ? prove(guess, top, climbed)
    : { kind: 'quick', ms: longestMs, size: sizeOf(payload, top) };
}

/** The payload's scale at this step or, where that is too large for the source, the largest that fits. */
function scaleAt(index: number, { carrier, payload }: Guess, previous: number): number | undefined {
  let [fitting, tooLarge] = [previous, payload.scales[index]];
  if (tooLarge === undefined || carrier.fits(payload.slow(tooLarge))) return tooLarge;
  while (tooLarge - fitting > Math.max(1, fitting / 100)) {
    const middle = Math.floor((fitting + tooLarge) / 2);
    if (carrier.fits(payload.slow(middle))) fitting = middle;
    else tooLarge = middle;
  }
  return fitting > previous * 1.02 ? fitting : undefined;
}

/** The second text differs a little from the first, whose answer the target may remember. */
async function prove(guess: Guess, top: number, climbed: Map<number, number>): Promise<Outcome> {
  const { carrier, payload } = guess;
  const hasOneSize = payload.scales.length === 1;
  const scale = payload.isNumber || hasOneSize ? top : top + (carrier.fits(payload.slow(top + 1)) ? 1 : -1);
  const growth = [];
  for (const smaller of payload.scales.filter((one) => one < top * 0.98).slice(-2)) {
    const ownMs = climbed.get(smaller) ?? (await observe(guess, payload.slow(smaller))).ownMs;
    growth.push({ size: sizeOf(payload, smaller), ms: Math.round(ownMs) });
  }
  const control = await harmlessControl(guess, scale);
  if (!control) return { kind: 'control-stalled' };
  const slow = await observe(guess, payload.slow(scale));
  if (slow.ownMs < STALL_MS || slow.ownMs < 2 * control.worstMs) return { kind: 'unrepeatable' };
  growth.push({ size: sizeOf(payload, scale), ms: Math.round(slow.ownMs) });
  return confirmed(guess, scale, { ms: slow.ownMs, cutOff: slow.cutOff }, control, hasOneSize ? undefined : growth);
}

/** A wait is timed by the clock, so it is long, and must be seen twice. */
async function hold(guess: Guess): Promise<Outcome> {
  const value = guess.payload.slow(1);
  const isHeld = async (): Promise<boolean> => (await observe(guess, value)).waitedMs > LONGEST_WAIT_MS;
  if (!(await isHeld())) return { kind: 'quick', ms: 0, size: bytesOf(value) };
  const control = await harmlessControl(guess, 1);
  if (!control) return { kind: 'control-stalled' };
  return (await isHeld())
    ? confirmed(guess, 1, { ms: LONGEST_WAIT_MS, cutOff: true }, control)
    : { kind: 'unrepeatable' };
}

async function harmlessControl(guess: Guess, scale: number): Promise<Control | undefined> {
  for (const value of guess.payload.controls(scale)) {
    const seen = await observe(guess, value);
    if (!seen.cutOff && (guess.payload.waits || seen.worstMs < STALL_MS)) return { ...seen, bytes: bytesOf(value) };
  }
  return undefined;
}

function confirmed(
  { target, carrier, payload }: Guess,
  scale: number,
  { ms, cutOff }: { ms: number; cutOff: boolean },
  control: Control,
  growth?: Confirmation['growth'],
): Outcome {
  const { launch } = target;
  const input = {
    value: payload.written(scale),
    bytes: bytesOf(payload.slow(scale)),
    sentAs: carrier.written,
    ...(launch.kind === 'library' && { module: launch.file }),
  };
  const times = { ms: Math.round(ms), ...(cutOff && { cutOff }), controlMs: Math.round(control.worstMs) };
  const isShort = !payload.isNumber && control.bytes < input.bytes / 2;
  const curve = growth && { growth, sizeUnit: payload.isNumber ? ('number' as const) : ('bytes' as const) };
  return {
    kind: 'confirmed',
    confirmation: { status: 'confirmed', ...times, ...(isShort && { controlBytes: control.bytes }), ...curve, input },
  };
}

export async function observe({ target, carrier, payload }: Guess, value: Value): Promise<Observation> {
  const seen = await target.observe(carrier.carry(value), payload);
  if (carrier.leavesState && seen.runs > 0) target.stop();
  return seen;
}

const sizeOf = (payload: Payload, scale: number): number => (payload.isNumber ? scale : bytesOf(payload.slow(scale)));
