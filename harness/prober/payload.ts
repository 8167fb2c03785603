/** What is sent, whichever way it travels. */

/** The parts of a witness, each as data: by the part of a request, or as `STEP.ARGUMENT` of a call. */
export class Parts {
  constructor(readonly data: Record<string, unknown>) {}
}

export type Value = string | number | Buffer | Parts | unknown[] | Record<string, unknown>;

/** A family of inputs that get slower as their scale rises. */
export interface Payload {
  /** Rising, so that each takes about four times as long as the last. */
  scales: number[];
  slow(scale: number): Value;
  /** Harmless values of the same size. Any one that does not stall will do. */
  controls(scale: number): Value[];
  /** The slow value as a JavaScript expression. */
  written(scale: number): string;
  /** The scale is a number that the input spells, and has nothing to do with its length. */
  isNumber?: true;
  /** What the call waits for, using no CPU time. */
  waits?: string;
  /** The value only works as the whole of a body. */
  contentType?: string;
  /** Its values are `Parts`. */
  isWitness?: true;
}

/** No input is larger, whatever the source admits. */
export const MOST_BYTES = 32 * 2 ** 20;

export function ladder(first: number, last: number, next: (scale: number) => number): number[] {
  const scales = [];
  for (let scale = first; scale < last; scale = Math.ceil(next(scale))) scales.push(scale);
  return [...scales, last];
}

export const asText = (value: Value): string =>
  typeof value === 'object' && !Buffer.isBuffer(value) ? JSON.stringify(value) : String(value);

export const bytesOf = (value: Value): number =>
  value instanceof Parts
    ? Object.values(value.data).reduce((sum: number, part) => sum + bytesOf(part as Value), 0)
    : Buffer.byteLength(Buffer.isBuffer(value) ? value : asText(value));

/** A string literal in printable ASCII. */
export const quoted = (text: string): string =>
  `'${JSON.stringify(text)
    .slice(1, -1)
    .replaceAll('\\"', '"')
    .replaceAll("'", "\\'")
    .replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)}'`;

/** The same payload with text before and after it. */
export function wrapped(payload: Payload, before: string, after: string): Payload {
  const wrap = (value: Value): string => before + asText(value) + after;
  return {
    ...payload,
    slow: (scale) => wrap(payload.slow(scale)),
    controls: (scale) => payload.controls(scale).map(wrap),
    written: (scale) =>
      [before && quoted(before), payload.written(scale), after && quoted(after)].filter(Boolean).join(' + '),
  };
}
