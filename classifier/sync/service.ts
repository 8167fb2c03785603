/** GET requests to one service: through the user's proxy, within its rate limit, and again after a passing failure. */
import fetch from 'make-fetch-happen';
import { InputError } from '../../analyzer/errors.js';

export type Reply = Awaited<ReturnType<typeof fetch>>;

export interface ServiceOptions {
  name: string;
  url: string;
  headers?: Record<string, string>;
  /** Sent to the origin of `url` and nowhere else, and kept out of every message. */
  secret?: { header: string; prefix?: string; value: string | undefined };
  /** The service answers 403, not only 429, when asked too often. */
  forbidsWhenBusy?: boolean;
  /** To leave between one request and the next. */
  pauseMs?: number;
  wait(ms: number, reason?: string): Promise<void>;
}

const ATTEMPTS = 6;
const MOST_REDIRECTS = 5;
const SILENCE_MS = 120_000;
const MINUTE_MS = 60_000;

/** GitHub's limit resets each hour, so no honest wait is longer. */
const LONGEST_WAIT_MS = 65 * MINUTE_MS;

/** A failure that another try may not meet. */
class Setback extends Error {
  constructor(
    message: string,
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

export class NotFound extends InputError {}

export class Service {
  readonly #options: ServiceOptions;
  readonly #base: URL;
  readonly #secret: string;
  #hasAsked = false;

  constructor(options: ServiceOptions) {
    if (!/^https?:\/\//.test(options.url) || !URL.canParse(options.url)) {
      throw new InputError(`the address given for ${options.name} is not an http or https URL`);
    }
    this.#options = options;
    this.#base = new URL(options.url.endsWith('/') ? options.url : `${options.url}/`);
    this.#secret = options.secret?.value?.trim() ?? '';
    if (/[^!-~]/.test(this.#secret))
      throw new InputError(`the token for ${options.name} has a character that no token has`);
  }

  get hasSecret(): boolean {
    return this.#secret !== '';
  }

  /** `read` is part of the attempt, so a reply that breaks off is asked for again. */
  async get<Result>(path: string, read: (reply: Reply) => Promise<Result>): Promise<Result> {
    const { name, pauseMs = 0, wait } = this.#options;
    const url = new URL(path, this.#base);
    if (this.#hasAsked && pauseMs > 0) await wait(pauseMs);
    this.#hasAsked = true;

    for (let attempt = 1; ; attempt++) {
      try {
        return await read(await this.#request(url));
      } catch (error) {
        if (error instanceof InputError) throw error;
        const cause = this.#redacted((error as Error).message);
        const waitMs = Math.max(pauseMs, (error as Setback).waitMs ?? 1000 * 2 ** (attempt - 1));
        if (attempt === ATTEMPTS || waitMs > LONGEST_WAIT_MS) {
          throw new InputError(`cannot get ${url.origin}${url.pathname} from ${name}: ${cause}`);
        }
        await wait(waitMs, `${name}: ${cause}`);
      }
    }
  }

  /** Follows redirects itself, because the library would pass on a secret that is not in `Authorization`. */
  async #request(url: URL, redirects = 0): Promise<Reply> {
    const { name, secret, forbidsWhenBusy } = this.#options;
    const headers: Record<string, string> = { 'user-agent': 'ehp-scan', ...this.#options.headers };
    if (secret && this.hasSecret && url.origin === this.#base.origin) {
      headers[secret.header] = (secret.prefix ?? '') + this.#secret;
    }
    const reply = await fetch(url.href, { headers, redirect: 'manual', retry: false, timeout: SILENCE_MS });
    if (reply.ok) return reply;

    reply.body.on('error', () => {}).resume();
    const { status } = reply;
    const location = reply.headers.get('location');
    if (status < 400 && location && redirects < MOST_REDIRECTS)
      return this.#request(new URL(location, url), redirects + 1);
    if (status === 429 || (status === 403 && forbidsWhenBusy)) {
      throw new Setback(`it limits requests (${status})`, askedWait(reply) ?? MINUTE_MS);
    }
    if (status >= 500 || status === 408) throw new Setback(`it answered ${status}`, askedWait(reply));

    const reason = reply.headers.get('message') ?? (status === 401 ? 'the token is not accepted' : reply.statusText);
    const message = this.#redacted(`${name} answered ${status} to ${url.origin}${url.pathname}: ${reason}`);
    throw status === 404 ? new NotFound(message) : new InputError(message);
  }

  #redacted(message: string): string {
    const withoutLogins = message.replace(/\/\/[^/\s@]{1,500}@/g, '//');
    return this.hasSecret ? withoutLogins.replaceAll(this.#secret, '[token]') : withoutLogins;
  }
}

/** How many milliseconds a reply asks its client to wait. */
export function askedWait({ headers }: { headers: { get(name: string): string | null } }): number | undefined {
  const after = headers.get('retry-after');
  const reset = headers.get('x-ratelimit-remaining') === '0' ? headers.get('x-ratelimit-reset') : null;
  if (after && /^\d+$/.test(after)) return Number(after) * 1000;
  // Against the service's own clock, which ours need not match.
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const until = after ? Date.parse(after) : Number(reset) * 1000;
  return until ? Math.max(0, until - now) + 1000 : undefined;
}

/** The body of a reply, and its value. What is not JSON, such as a proxy's login page, counts as a failed attempt. */
export async function readJson(reply: Reply): Promise<{ bytes: Buffer; value: unknown; reply: Reply }> {
  const bytes = await reply.buffer();
  try {
    return { bytes, value: JSON.parse(new TextDecoder().decode(bytes)), reply };
  } catch {
    throw new Setback('its reply is not JSON');
  }
}
