import type { Value } from './payload.js';
import type { Session } from './session.js';
import type { Send } from './target.js';

/** One guess at a request or a call that takes a value to the finding. */
export interface Carrier {
  /** With `INPUT` where the value goes: `GET /search?q=INPUT`. */
  written: string;
  /** Whether the source admits the value, once it is encoded. */
  fits(value: Value): boolean;
  carry(value: Value): Send;
  /** What it sends stays in the target, which must then be started again for the next. */
  leavesState?: true;
  /** Of a call: which argument or field it fills, and whether with a list. What has elements may be a list or a text. */
  slot?: { name: string; isList: boolean };
}

export const INPUT = 'INPUT';

/** Ports go by their order, since a target that is started again gets new ones. */
export const toPort =
  (index: number, send: (port: number, signal: AbortSignal, session: Session) => Promise<string>): Send =>
  async ({ ports, session }, signal) => {
    const port = ports[index];
    return port === undefined ? 'did not listen' : send(port, signal, session);
  };

/** `value` at the end of a path of fields, where `[]` is any element and `{}` any key. Objects also get the `others`. */
export function nest(path: string[], value: unknown, others: object = {}): unknown {
  return path.reduceRight((inner, key) => {
    if (key === '[]') return [inner];
    return key === '{}' ? { ...others, [String(value)]: 'a' } : { ...others, [key]: inner };
  }, value);
}

/** Takes from each list in turn, so that a long one does not keep the others waiting. */
export function interleave<T>(lists: T[][]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, index) => lists.flatMap((list) => list.slice(index, index + 1))).flat();
}

export function distinct(carriers: Carrier[]): Carrier[] {
  const seen = new Set<string>();
  return carriers.filter(({ written }) => !seen.has(written) && seen.add(written));
}
