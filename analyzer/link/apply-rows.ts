import { InputError } from '../errors.js';
import { ELEMENT } from '../ir.js';
import { appended, NONE } from '../lists.js';
import { memoized } from '../memoized.js';
import { CALL } from '../models/catalogue.js';
import type { Api } from '../models/catalogue.js';
import type { Row } from '../models/row.js';
import { Endpoints, literalOf } from './endpoints.js';
import type { Call, Node } from './graph.js';
import type { Linker } from './linker.js';
import { register } from './register.js';
import type { LibraryToken } from './tokens.js';

/** Whether a row says where data goes, so that the call is no longer one into unknown code. */
export const explainsCall = (row: Row): boolean =>
  Boolean(row.flows ?? row.returns ?? row.stored ?? row.registers ?? row.check ?? row.limit);

/** Adds to the graph what the rows of a library function say about one call of it. */
export function applyRows(linker: Linker, call: Call, api: Api, callee?: LibraryToken): void {
  const first = literalOf(call.args[0]) ?? constantName(call.args[0]);
  const rows = api.rows.filter(({ event = first }) => (event instanceof RegExp ? event.test(first) : event === first));
  const resultType = api.member(CALL);
  const isFirst = !rows.some((row) => call.rows.includes(row));
  const result = resultType && isFirst ? linker.libraries.tokenFor(resultType, callee, call) : undefined;
  if (result) linker.heap.feed(call.result, { kind: 'copy', from: made(linker, call, result), site: call });
  // A subclass's instance has all that the library's has.
  if (result && call.name === 'super' && call.receiver)
    linker.heap.spread(call.receiver, { source: call.result, except: [], site: call });

  for (const row of rows) {
    const endpoints = new Endpoints(linker, call, row, result);
    // A call may have several routers as its receiver, and registers with each; its flows are the same for all.
    if (!call.rows.includes(row)) {
      call.rows = appended(call.rows, row);
      for (const flow of row.flows ?? NONE) applyFlow(linker, call, row, flow, endpoints, callee);
      for (const node of row.stored?.flatMap((endpoint) => endpoints.write(endpoint)) ?? NONE)
        linker.heap.feed(node, { kind: 'stored', call });
      for (const node of row.receives?.flatMap((endpoint) => endpoints.write(endpoint)) ?? NONE)
        linker.heap.feed(node, { kind: 'load', from: call.result, key: ELEMENT, site: call });
    }
    if (row.registers) register(linker, { call, row, api, callee, result }, row.registers, endpoints);
  }
}

/** `Events.Connection` has not been linked to its value yet, but is named after it. */
function constantName(node: Node | undefined): string {
  const made = node?.instruction;
  return made?.op === 'load' && /^[A-Z]/.test(made.key) ? made.key.toLowerCase() : '';
}

export const parseFlow = memoized((flow: string): { from: string; derives: boolean; to?: string } => {
  const [from = '', arrow, to, extra] = flow.trim().split(/\s+/);
  if ((arrow !== undefined && arrow !== '->' && arrow !== '~>') || Boolean(arrow) !== Boolean(to) || extra)
    throw new InputError(`"${flow}" is no flow: write "0 -> result" or "0 ~> result"`);
  return { from, derives: arrow === '~>', to };
});

function applyFlow(linker: Linker, call: Call, row: Row, flow: string, ends: Endpoints, callee?: LibraryToken): void {
  const { heap, catalogue, libraries } = linker;
  const { from, derives, to } = parseFlow(flow);
  const sources = from.includes(':')
    ? [made(linker, call, libraries.tokenFor(catalogue.at(from), callee, call))]
    : ends.read(from);
  if (to === undefined || sources.length === 0) return;
  for (const target of ends.write(to))
    for (const source of sources)
      heap.feed(target, { kind: derives ? 'derive' : 'copy', from: source, site: call, row, call });
}

const made = ({ heap }: Linker, call: Call, token: LibraryToken): Node => heap.make(heap.synthetic(call), token);
