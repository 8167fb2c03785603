import { InputError } from '../errors.js';
import { ELEMENT, THIS } from '../ir.js';
import { memoized } from '../memoized.js';
import type { Endpoint, Row } from '../models/row.js';
import { ROOM } from './graph.js';
import type { Call, Node, Request } from './graph.js';
import { EVENT_PREFIX } from './keys.js';
import type { Linker } from './linker.js';
import { CallbackToken, ObjectToken } from './tokens.js';
import type { Token } from './tokens.js';

const BASE = /^(?:this|callee|result|last|\*|\d+\+?)/;
const STEP = /\.\.\.|\.(?:[\w$-]|\\\.)+|\[\d*\.?\]|\{\}|<\d+>|\((?:\d*|this)\)/g;
/** Callbacks get this many parameters at most. */
const CALLBACK_WIDTH = 5;

/** `0.routes[]` gives `['0', '.routes', '[]']`. */
export const parseEndpoint = memoized((endpoint: Endpoint): readonly string[] => {
  const base = BASE.exec(endpoint)?.[0] ?? '';
  const steps = [base, ...(endpoint.slice(base.length).match(STEP) ?? [])];
  if (!base || steps.join('') !== endpoint)
    throw new InputError(`"${endpoint}" names no value of a call: write it like "0", "this", "result" or "1(0)"`);
  return steps.map((step) => step.replaceAll('\\', ''));
});

/** The values that an endpoint's base names at a call. */
export function basesAt(call: Call, base: string, args = call.args): Node[] {
  if (base === '*' || base.endsWith('+')) return args.slice(Number.parseInt(base) || 0);
  const node =
    base === 'this'
      ? call.receiver
      : base === 'result'
        ? call.result
        : base === 'callee'
          ? call.callee
          : args.at(base === 'last' ? -1 : Number(base));
  return node ? [node] : [];
}

/** The string that is written there, or that a constant of an enclosing function or its only caller gives. */
export function literalOf(node: Node | undefined): string | undefined {
  const made = node?.instruction;
  if (node && made?.op === 'outer')
    return node.frame.enclosing(made.depth).node(made.cell).inflows
      ? undefined
      : literalOf(node.frame.enclosing(1).node(made.value));
  const given =
    node?.param !== undefined && node.frame.callers.length === 1 ? node.frame.callers[0]?.args[node.param] : undefined;
  // Only a copy is sure never to get another caller.
  if (given?.instruction?.op === 'const' && node?.frame.closure?.frames.get(undefined) !== node?.frame)
    return literalOf(given);
  return made?.op === 'const' && typeof made.value === 'string' ? made.value : undefined;
}

/** A value on an endpoint's way. The library provides `result` and the arguments of callbacks; the program, the rest. */
interface Position {
  node: Node;
  isProvided: boolean;
  next?: Map<string, Position>;
  holder?: Node;
  callback?: Request;
}

/** Gives the nodes that one row's endpoints name at one call, making them as needed. */
export class Endpoints {
  private bases?: Map<Node, Position>;

  constructor(
    private readonly linker: Linker,
    private readonly call: Call,
    private readonly row: Row,
    /** The object that the call gives, if the catalogue knows its type. */
    private readonly result?: Token,
  ) {}

  read(endpoint: Endpoint, args = this.call.args): Node[] {
    const steps = parseEndpoint(endpoint);
    if (steps.length === 1) return basesAt(this.call, endpoint, args);
    return this.walk(steps, args).map(({ node }) => node);
  }

  /** The nodes to feed so that data ends up at the endpoint. */
  write(endpoint: Endpoint): Node[] {
    const { heap } = this.linker;
    const steps = parseEndpoint(endpoint);
    const last = steps.at(-1) ?? '';
    if (steps.length === 1 || last.startsWith('(')) return this.read(endpoint);
    return this.walk(steps.slice(0, -1), this.call.args).map((position) => {
      const value = heap.synthetic(this.call);
      const holder = this.holderAt(position);
      if (last === '...') heap.spread(holder, { source: value, except: [], site: this.call });
      else heap.store(holder, { key: this.keyOf(last), value, site: this.call });
      return value;
    });
  }

  private walk(path: readonly string[], args: Node[]): Position[] {
    const [base, steps] = [path[0] ?? '', path.slice(1)];
    const bases = (this.bases ??= new Map<Node, Position>());
    return basesAt(this.call, base, args).map((node) => {
      let start = bases.get(node);
      if (!start) bases.set(node, (start = { node, isProvided: base === 'result' }));
      return steps.reduce((position: Position, step) => {
        let next = (position.next ??= new Map()).get(step);
        if (!next) position.next.set(step, (next = this.take(position, step)));
        return next;
      }, start);
    });
  }

  private take(position: Position, step: string): Position {
    const { heap } = this.linker;
    const { node, isProvided } = position;
    if (/^\[\d/.test(step) && !this.call.args[Number(step.slice(1, -1))]) return position;
    if (step.endsWith('.]')) {
      const keys = literalOf(this.call.args[Number.parseInt(step.slice(1))])?.match(/[^.[\]]+/g) ?? [ELEMENT];
      return { node: keys.reduce((holder, key) => heap.select(holder, key, this.call), node), isProvided };
    }
    if (!step.startsWith('(')) {
      if (!isProvided) return { node: heap.select(node, this.keyOf(step), this.call), isProvided };
      const value = heap.synthetic(this.call);
      heap.store(this.holderAt(position), { key: this.keyOf(step), value, site: this.call });
      return { node: value, isProvided };
    }
    const index = step === '(this)' ? THIS : Number.parseInt(step.slice(1));
    if (isProvided) {
      const [token, param] = [new CallbackToken(), heap.synthetic(this.call)];
      token.params.set(index, param);
      heap.add(node, token);
      return { node: param, isProvided: false };
    }
    const { args, receiver, result } = (position.callback ??= this.callBack(node));
    const chosen = index === THIS ? receiver : Number.isNaN(index) ? result : args[index];
    return { node: chosen ?? heap.synthetic(this.call), isProvided: step !== '()' };
  }

  private callBack(callee: Node): Request {
    const { call, row } = this;
    const fresh = (): Node => this.linker.heap.synthetic(call);
    const args = Array.from({ length: CALLBACK_WIDTH }, fresh);
    if (row.iterates && args[0]) args[0].room = ROOM.table;
    const request: Request = { call, row, args, receiver: fresh(), result: fresh(), timing: row.timing ?? 'now' };
    this.linker.calls.connect(callee, request);
    return request;
  }

  private holderAt(position: Position): Node {
    if (!position.isProvided) return position.node;
    const { heap } = this.linker;
    if (!position.holder) {
      const known = position.node === this.call.result ? this.result : undefined;
      position.holder = heap.make(heap.synthetic(this.call), known ?? new ObjectToken('container', this.call));
      if (!known) heap.feed(position.node, { kind: 'copy', from: position.holder, site: this.call });
    }
    return position.holder;
  }

  private keyOf(step: string): string {
    if (step.startsWith('.')) return step.slice(1);
    if (step.length === 2) return step;
    const name = literalOf(this.call.args[Number(step.slice(1, -1))]);
    return step.startsWith('<') ? EVENT_PREFIX + (name ?? '') : (name ?? ELEMENT);
  }
}
