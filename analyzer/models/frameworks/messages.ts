/** What the models of sockets, queues and timers share. */
import type { ApiPath, Endpoint, Input, Registers, Row } from '../row.js';

export const MEBIBYTE = 2 ** 20;

export const message = (bytes: number, limitedBy: string): Input => ({ part: 'message', bytes, limitedBy });

/** Redis and RabbitMQ take far more, but the broker's settings are not in the code, and its publishers are few. */
export const QUEUED = message(MEBIBYTE, 'the assumed size of a queued message');

/** `word` and what is written at `path` name the lifeline. */
export const consumes = (
  word: string,
  path: Endpoint | undefined,
  handler: Endpoint,
  ...params: ApiPath[]
): Registers => ({
  kind: 'message',
  method: word,
  path,
  handlers: [handler],
  params,
});

/** The call gives a value of the type, as its result or to a Node-style callback. */
export const opens = (api: ApiPath, type: ApiPath): Row => ({
  api,
  returns: type,
  flows: [`${type} -> last(1)`],
  timing: 'later',
});
