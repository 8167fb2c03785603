/** What V8 spends on each kind of work, in nanoseconds. `npm run bench:cost` holds these against real timings. */
export const NS = {
  /** One node of the IR, in code that V8 has compiled. */
  step: 0.5,
  /** The same in an inner loop, whose checks V8 has moved out; and the least that a round or a callback takes. */
  hotStep: 0.125,
  round: 2.5,
  builtIn: 15,
  /** An error, with its stack. */
  error: 3000,
  date: 400,
  /** For each character that `indexOf` passes, and for each that is copied in one sweep. */
  search: 0.025,
  sweep: 0.1,
  /** For each character that is looked at on its own, as a parser or an encoder does. */
  character: 2,
  /** For each item of a list that is moved up or down. */
  move: 0.25,
  /** For each item of a list that is compared or copied. */
  item: 1,
  /** For each item that is turned into a text, or made from one. */
  piece: 25,
  /** For each key of an object, a map or a set that is copied or listed. */
  key: 150,
  /** For each byte of a new buffer, when its pages are first written. */
  page: 1,
  /** For each character of a path that is normalised. */
  path: 8,
  regexStep: 0.7,
};
