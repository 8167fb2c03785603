/** Works out the answer for each key once. Give it a `WeakMap` if it outlives its keys. */
export function memoized<Key, Answer>(
  work: (key: Key) => Answer,
  known: {
    get(key: Key): Answer | undefined;
    has(key: Key): boolean;
    set(key: Key, answer: Answer): unknown;
  } = new Map(),
): (key: Key) => Answer {
  return (key) => {
    let answer = known.get(key);
    if (answer === undefined && !known.has(key)) known.set(key, (answer = work(key)));
    return answer as Answer;
  };
}
