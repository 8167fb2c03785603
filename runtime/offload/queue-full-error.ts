/** An offloaded function's queue is full, and the call was not made. */
export class QueueFullError extends Error {
  override name = 'QueueFullError';
  readonly code = 'ERR_EHP_QUEUE_FULL';
  /** Express, Fastify and Koa answer with this status. */
  readonly statusCode = 503;
}
