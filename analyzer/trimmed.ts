/** A copy with no room to grow. V8 gives an array room for 17 items at its first push, and most that are kept have two. */
export const trimmed = <Item>(items: readonly Item[]): Item[] => items.slice();
