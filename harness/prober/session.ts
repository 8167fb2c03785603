/** Logs in to the target by the user's own requests, and gives later requests what that has earned. */
import type { LoginRequest } from '../plan.js';
import { exchange, type Request } from './http.js';

const FIELD = /\{\{([\w.-]+)\}\}/g;

export class Session {
  readonly #cookies = new Map<string, string>();
  /** The JSON of each reply, the latest first. */
  readonly #replies: unknown[] = [];

  /** Returns what went wrong, if anything did. Only the last must succeed: an account may be there already. */
  async logIn(requests: LoginRequest[], port: number, signal: AbortSignal): Promise<string | undefined> {
    for (const [index, { method = 'POST', path, headers = {}, json, form }] of requests.entries()) {
      const type = json === undefined ? form && 'application/x-www-form-urlencoded' : 'application/json';
      const body =
        json === undefined
          ? form && String(new URLSearchParams(this.#inFields(form)))
          : JSON.stringify(this.#inFields(json));
      const request = {
        method,
        url: this.#filled(path),
        headers: { ...(type && { 'content-type': type }), ...headers },
        body,
      };
      const { answer, status = 0, cookies = [], data } = await exchange(this.applyTo(request), port, signal);
      for (const [pair = ''] of cookies.map((cookie) => cookie.split(';')))
        this.#cookies.set(pair.split('=')[0] ?? '', pair);
      this.#replies.unshift(data);
      if (index === requests.length - 1 && (status === 0 || status >= 400))
        return `${answer} to the login, ${method} ${path}`;
    }
    return undefined;
  }

  applyTo(request: Request): Request {
    if (this.#replies.length === 0) return request;
    const headers = this.#inFields(request.headers);
    const cookie = [...this.#cookies.values(), ...(headers.cookie ? [headers.cookie] : [])].join('; ');
    return { ...request, headers: { ...headers, ...(cookie && { cookie }) } };
  }

  /** `{{user.token}}` is that field of the latest reply that has it. */
  #filled(text: string): string {
    return text.replace(FIELD, (written, path: string) => {
      const read = (reply: unknown): unknown => path.split('.').reduce((value, key) => Object(value)[key], reply);
      return String(this.#replies.map(read).find((value) => value !== undefined) ?? written);
    });
  }

  #inFields<T>(data: T): T {
    return JSON.parse(JSON.stringify(data), (_, value) =>
      typeof value === 'string' ? this.#filled(value) : value,
    ) as T;
  }
}
