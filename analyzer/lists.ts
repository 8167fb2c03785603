/**
 * A large package has millions of lists, nearly all with no item or one. V8 gives an empty array 17 places at its first
 * push, so these start as one shared `NONE`, and get an array of their own that just fits their first item.
 */
export const NONE: readonly never[] = [];

export function appended<T>(list: readonly T[] | undefined, item: T): readonly T[] {
  if (list === undefined || list.length === 0) return [item];
  (list as T[]).push(item);
  return list;
}
