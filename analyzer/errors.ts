/** A fault in what the user handed in. Its message names the cause, and is all that they need to see. */
export class InputError extends Error {
  override name = 'InputError';
}

/** The targets hold nothing to scan. To a survey of many packages that is a result, and no failure. */
export class NoSourceError extends InputError {}
