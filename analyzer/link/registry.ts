import { ELEMENT, THIS } from '../ir.js';
import type { ApiPath, Registers } from '../models/row.js';
import { invocationOf } from './graph.js';
import type { Frame, Handler, Node, Registration, Slot } from './graph.js';
import { keysOverlap } from './keys.js';
import type { Heap } from './heap.js';
import type { Linker } from './linker.js';
import { BoundToken, FunctionToken, ObjectToken, Token } from './tokens.js';

export type Signature = Pick<Registers, 'params' | 'takesErrors' | 'self'>;

export const isCallable = (token: Token): boolean => token instanceof FunctionToken || token instanceof BoundToken;

export const isList = (token: Token): boolean =>
  token instanceof ObjectToken && (token.kind === 'array' || token.kind === 'container');

/** Calls back once for each value in the slots, however deep in lists. A list may be longer than one slot can hold. */
export function watchItems(heap: Heap, slots: Slot[], watcher: (token: Token) => void): void {
  const seen = new Set<Token>();
  const visit = (slot: Slot): void =>
    heap.watch(slot, (token) => {
      if (seen.has(token)) return;
      seen.add(token);
      if (!isList(token)) return watcher(token);
      heap.watchFields(token, (key, field) => keysOverlap(ELEMENT, key) && visit(field));
      visit(heap.parentsOf(token));
    });
  slots.forEach(visit);
}

/** The handlers that frameworks have been given. Calling them with input is what starts a lifeline. */
export class Registry {
  readonly registrations: Registration[] = [];

  constructor(private readonly linker: Linker) {}

  /** Calls each function among the items, however deep in arrays, as the framework would. */
  add(
    described: Omit<Registration, 'handlers'>,
    { params, takesErrors, self }: Signature,
    receiver?: Node,
  ): Registration {
    const { heap } = this.linker;
    const registration = this.open(described);
    const seen = new Set<Token>();
    const visit = (slot: Slot): void =>
      heap.watch(slot, (token) => {
        if (seen.has(token)) return;
        seen.add(token);
        if (isList(token)) return visit(heap.lookUp(token, ELEMENT));
        if (!isCallable(token)) return;
        const handlesErrors = takesErrors && token instanceof FunctionToken && token.fn.params.length > params.length;
        const usesThis = self && token instanceof FunctionToken && (token.fn.params[0] ?? 'next') === 'next';
        const types = handlesErrors ? ['', ...params] : params.slice(usesThis ? 1 : 0);
        this.enter(registration, token, (handler) => types.map((type, index) => this.input(handler, index, type)), {
          receiver,
          self: usesThis ? self : undefined,
        });
      });
    registration.items.forEach(visit);
    return registration;
  }

  /** A handler's argument, of a type in the catalogue. */
  input(handler: Handler, index: number, path: ApiPath): Node | undefined {
    if (!path) return undefined;
    const { heap, catalogue, libraries } = this.linker;
    const { site, router, call } = handler.registration;
    const [arg, type] = [heap.synthetic(site), catalogue.at(path)];
    // A message is plain data, and has no members of the library's.
    if (!type.rows.some((row) => row.input)) heap.add(arg, libraries.tokenFor(type, router, call));
    heap.feed(arg, { kind: 'input', handler, index, type });
    return arg;
  }

  /** Lists a registration whose handlers the caller will `enter` itself. */
  open(described: Omit<Registration, 'handlers'>): Registration {
    const registration = { ...described, handlers: [] };
    this.registrations.push(registration);
    return registration;
  }

  /** Makes a handler of code that fetches its own messages. */
  adopt(registration: Registration, frame: Frame): Handler {
    const handler: Handler = { registration, token: frame.closure ?? new Token(), frames: [frame] };
    registration.handlers.push(handler);
    invocationOf({ args: [], timing: 'later', handler }, frame);
    return handler;
  }

  /** Calls one function as a handler, and returns the node for its result. */
  enter(
    registration: Registration,
    token: Token,
    argumentsFor: (handler: Handler) => (Node | undefined)[],
    how: { receiver?: Node; self?: ApiPath; isNew?: boolean } = {},
  ): Node {
    const handler: Handler = { registration, token, frames: [] };
    const result = this.linker.heap.synthetic(registration.site);
    registration.handlers.push(handler);
    const receiver = how.self ? this.input(handler, THIS, how.self) : how.receiver;
    const request = { ...how, receiver, call: registration.call, args: argumentsFor(handler), result, handler };
    this.linker.calls.invoke(token, { ...request, timing: 'later' });
    return result;
  }
}
