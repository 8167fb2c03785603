import { THIS } from '../ir.js';
import type { InstructionOf, ValueId } from '../ir.js';
import { appended, NONE } from '../lists.js';
import type { Api } from '../models/catalogue.js';
import type { ApiPath } from '../models/row.js';
import { LoaderToken } from './addons.js';
import { applyRows } from './apply-rows.js';
import { invocationOf, ROOM } from './graph.js';
import type { Call, Frame, Node, Request, Site, Slot } from './graph.js';
import type { Linker } from './linker.js';
import { BoundToken, CallbackToken, FunctionToken, LibraryToken, ObjectToken } from './tokens.js';
import type { Token } from './tokens.js';
import { isOfAStore } from './unknown-calls.js';

/** How many positions a spread argument is taken to fill. */
const SPREAD_WIDTH = 4;
const MAX_REBINDS = 3;

/** Finds what each call calls, and ties arguments to parameters. */
export class Calls {
  readonly all: Call[] = [];
  /** Calls that no fallback has looked at yet. */
  fresh: Call[] = [];
  private readonly watchers = new Map<Api, ((call: Call, callee: LibraryToken) => void)[]>();

  constructor(private readonly linker: Linker) {}

  add(frame: Frame, id: ValueId, made: InstructionOf<'call'>): void {
    const written = made.args.map((arg) => frame.node(arg));
    const result = frame.node(id);
    const call: Call = {
      frame,
      id,
      name: made.name,
      guard: made.guard,
      callee: frame.node(made.callee),
      receiver: made.receiver === undefined ? undefined : frame.node(made.receiver),
      args: this.layOut(written, made.spreadAt, result),
      written,
      isNew: made.isNew ?? false,
      result,
      targets: NONE,
      apis: NONE,
      rows: NONE,
    };
    const { receiver, name, args } = call;
    if (!receiver || (name !== 'call' && name !== 'apply' && name !== 'bind')) return this.resolve(call);
    // The receiver may be an object with a method of that name, too.
    this.connect(call.callee, { ...call, call, timing: 'now' });
    this.linker.heap.watch(call.callee, (own) => own instanceof LibraryToken && this.callLibrary(call, own.api, own));
    if (name === 'bind') return this.linker.heap.add(result, new BoundToken(receiver, args[0], args.slice(1)));
    const method = receiver.instruction;
    this.resolve({
      ...call,
      name: method?.op === 'load' ? method.key : '',
      callee: receiver,
      receiver: args[0],
      args: name === 'call' ? args.slice(1) : this.layOut(args.slice(1, 2), 0, result),
      written: written.slice(1),
    });
  }

  /** Calls each scanned function that `callee` ever holds. */
  connect(callee: Slot, request: Request, rebinds = 0): void {
    this.linker.heap.watch(callee, (token) => this.invoke(token, request, rebinds));
  }

  invoke(token: Token, request: Request, rebinds = 0): void {
    const { heap } = this.linker;
    if (token instanceof FunctionToken) this.enter(token, request);
    else if (token instanceof BoundToken && rebinds < MAX_REBINDS) {
      const bound = { ...request, receiver: token.receiver, args: [...token.args, ...request.args] };
      this.connect(token.target, bound, rebinds + 1);
    } else if (token instanceof CallbackToken && request.call)
      for (const [index, param] of token.params) {
        const from = request.args[index];
        if (from) heap.feed(param, { kind: 'copy', from, site: request.call });
      }
  }

  /** Makes the call one of a library function, reached through `callee` unless it is known by name alone. */
  callLibrary(call: Call, api: Api, callee?: LibraryToken): void {
    if (callee && this.watchers.size > 0)
      for (const known of api.lineage) this.watchers.get(known)?.forEach((watcher) => watcher(call, callee));
    if (call.apis.includes(api) && !api.rows.some((row) => row.registers)) return;
    if (!call.apis.includes(api)) call.apis = appended(call.apis, api);
    applyRows(this.linker, call, api, callee);
  }

  /** For what rows cannot say: calls back for each call of those library functions, once for each receiver. */
  watch(path: ApiPath, watcher: (call: Call, callee: LibraryToken) => void): void {
    for (const api of this.linker.catalogue.declare(path))
      this.watchers.set(api, [...(this.watchers.get(api) ?? []), watcher]);
  }

  gatherArguments(array: Node, from: number): void {
    this.linker.heap.make(array, new ObjectToken('array', array));
    array.frame.rests = appended(array.frame.rests, { array, from, filled: from });
    for (const { args } of array.frame.callers) this.fillRests(array.frame, args.length);
  }

  private resolve(call: Call): void {
    call.result.call = call;
    call.frame.calls = appended(call.frame.calls, call);
    this.all.push(call);
    const helper = this.linker.catalogue.helper(call.name);
    if (helper) return this.callLibrary(call, helper);
    this.fresh.push(call);
    this.linker.heap.watch(call.callee, (token) => this.callToken(call, token));
  }

  private callToken(call: Call, token: Token): void {
    const { heap, imports } = this.linker;
    const { args, receiver, result, isNew } = call;
    if (token instanceof LibraryToken) this.callLibrary(call, token.api, token);
    else if (token instanceof LoaderToken || (imports.followed.size > 0 && isOfAStore(token)))
      heap.add(result, token.derived);
    else if (token instanceof BoundToken && token.args.length === 0)
      heap.watch(
        token.target,
        (target) => target instanceof LibraryToken && this.callLibrary(call, target.api, target),
      );
    if (!this.isModelledInstead(call, token))
      this.invoke(token, { call, args, receiver, result, isNew, timing: 'now' });
  }

  /** Rows know better than a dependency's code. A library's token always gets to a call before its functions do. */
  private isModelledInstead({ apis }: Call, token: Token): boolean {
    return (
      token instanceof FunctionToken &&
      apis.some(({ module, rows }) => module !== '*' && rows.length > 0) &&
      this.linker.project.installed.folderOf(token.site.frame.module.path) !== ''
    );
  }

  private enter(closure: FunctionToken, request: Request): void {
    const { heap } = this.linker;
    const { call, args, receiver, result, handler } = request;
    const callee = this.linker.frameOf(closure, call);
    const invocation = invocationOf(request, callee);
    handler?.frames.push(callee);
    if (call && result === call.result) call.targets = appended(call.targets, invocation);

    // `routes.forEach((route) => …)` has one caller, and mixes nothing.
    if (request.row?.iterates && callee.parent === call?.frame) callee.param(0).room = ROOM.table;
    args.forEach((arg, index) => arg && heap.flow(arg, callee.param(index)));
    this.fillRests(callee, args.length);
    if (request.isNew) {
      heap.add(callee.param(THIS), heap.instanceOf(closure));
      if (result) heap.add(result, heap.instanceOf(closure));
    } else if (receiver && call && receiver.tokens.length > 1 && isMethodCall(call))
      heap.watch(receiver, (token) => hasOtherMethod(token, call.name, closure) || heap.add(callee.param(THIS), token));
    else if (receiver) heap.flow(receiver, callee.param(THIS));
    if (!result) return;
    heap.flow(callee.returned, result);
    heap.feed(result, { kind: 'return', invocation });
  }

  private fillRests(frame: Frame, count: number): void {
    for (const rest of frame.rests)
      for (; rest.filled < count; rest.filled++) {
        const store = { key: String(rest.filled - rest.from), value: frame.param(rest.filled), site: rest.array };
        this.linker.heap.store(rest.array, store);
      }
  }

  private layOut(written: Node[], spreadAt: number | undefined, site: Site): Node[] {
    const spread = spreadAt === undefined ? undefined : written[spreadAt];
    if (spreadAt === undefined || !spread) return written;
    const elements = Array.from({ length: SPREAD_WIDTH }, (_, index) =>
      this.linker.heap.select(spread, String(index), site),
    );
    return written.toSpliced(spreadAt, 1, ...elements);
  }
}

/** `object.method()`, as against `super.method()` and `method.call(object)`. */
function isMethodCall({ callee: { instruction: made }, receiver }: Call): boolean {
  return made?.op === 'load' && made.object === receiver?.id;
}

/** Of the objects that a call may be made on, one whose class has its own such method never runs a sibling's. */
function hasOtherMethod(token: Token, name: string, method: FunctionToken): boolean {
  const [prototype] = (token instanceof ObjectToken && token.owner?.fields.get('prototype')?.tokens) || [];
  const own = prototype?.fields.get(name)?.tokens ?? [];
  return method.fn.name === name && own.length > 0 && !own.includes(method);
}
