const CODE = 'ERR_EHP_TIMEOUT';

/** Raised, under `--enforce`, in a callback or pool task that has passed its time or is certain to. */
export class TimeoutError extends Error {
  override name = 'TimeoutError';
  readonly code = CODE;
  /** Express, Fastify and Koa catch what a handler throws, and answer with this status. */
  readonly statusCode = 503;

  /** The application may import another copy of this package than the one that patched Node. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && (value as { code?: unknown }).code === CODE;
  }
}
