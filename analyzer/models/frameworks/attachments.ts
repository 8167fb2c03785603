/** Functions of the program's that a library's middleware calls, such as a strategy's verify callback. */
import type { Node, Registration, Site } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import { isCallable, watchItems } from '../../link/registry.js';
import { LibraryToken } from '../../link/tokens.js';
import type { Token } from '../../link/tokens.js';
import type { Discovery } from '../index.js';
import { cursorOver } from './discovery.js';

/** For each argument, the fields of the request that it is; undefined for one that is no input. */
export type Arguments = (string[] | undefined)[];

export type Attach = (callbacks: Node, argumentsOf: (callback: Token) => Arguments) => void;

/** Puts those functions on each lifeline that lists the middleware, or that calls it. */
export class Attachments {
  readonly step: Discovery;

  constructor(
    private readonly linker: Linker,
    type: string,
    find: (middleware: LibraryToken, attach: Attach) => void,
  ) {
    const { calls, heap, registry } = linker;
    const jobs: (() => void)[] = [];
    const fresh = cursorOver(() => registry.registrations);
    calls.watch(`${type}:`, (call, middleware) => {
      const [request] = call.args;
      const attach: Attach = (callbacks, argumentsOf) =>
        heap.watch(callbacks, (token) => {
          if (request)
            calls.invoke(token, { call, args: this.select(request, argumentsOf(token), call), timing: 'later' });
        });
      jobs.push(() => find(middleware, attach));
    });
    this.step = (isLate) => {
      for (const registration of isLate ? fresh() : [])
        watchItems(heap, registration.items, (token) => {
          if (token instanceof LibraryToken && token.call && token.api.base?.module === type)
            jobs.push(() => find(token, this.toRegistration(registration, token)));
        });
      const batch = isLate ? jobs.splice(0) : [];
      for (const job of batch) job();
      return batch.length > 0;
    };
  }

  private toRegistration(registration: Registration, via: LibraryToken): Attach {
    const { heap, registry } = this.linker;
    return (callbacks, argumentsOf) =>
      heap.watch(callbacks, (token) => {
        if (!isCallable(token)) return;
        registry.enter(registration, token, (handler) => {
          handler.via = via;
          return this.select(registry.input(handler, 0, 'express#Request:'), argumentsOf(token), registration.site);
        });
      });
  }

  private select(request: Node | undefined, wanted: Arguments, site: Site): (Node | undefined)[] {
    const { heap } = this.linker;
    return wanted.map((fields) => request && fields?.reduce((holder, key) => heap.select(holder, key, site), request));
  }
}
