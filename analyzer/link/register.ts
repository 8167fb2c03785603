/** Carries out a row's `registers` at one call. */
import { expand } from 'brace-expansion';
import { ELEMENT } from '../ir.js';
import type { Api } from '../models/catalogue.js';
import type { Endpoint, Registers, Row } from '../models/row.js';
import { basesAt, Endpoints, literalOf } from './endpoints.js';
import type { Call, Node, Site } from './graph.js';
import type { Linker } from './linker.js';
import { watchItems } from './registry.js';
import { ObjectToken } from './tokens.js';
import type { LibraryToken } from './tokens.js';

interface Occasion {
  call: Call;
  row: Row;
  api: Api;
  callee?: LibraryToken;
  result?: LibraryToken;
}

export function register(linker: Linker, occasion: Occasion, registers: Registers, endpoints: Endpoints): void {
  const { heap } = linker;
  if (registers.onResult && !occasion.result) return;
  if (!registers.each) return registerOne(linker, occasion, registers, endpoints, occasion.call);
  watchItems(heap, endpoints.read(registers.each), (token) => {
    if (!(token instanceof ObjectToken)) return;
    const args = [heap.make(heap.synthetic(token.site), token)];
    const call = { ...occasion.call, args, written: args };
    registerOne(linker, { ...occasion, call }, registers, new Endpoints(linker, call, occasion.row), token.site);
  });
}

function registerOne(linker: Linker, occasion: Occasion, registers: Registers, endpoints: Endpoints, site: Site): void {
  const { heap, registry } = linker;
  const { call, api, callee, result } = occasion;
  const { kind, method = call.name, handlers, first, unlessMounted, replies, limit, validates = {} } = registers;
  const readAll = (endpoint: Endpoint, args?: Node[]): Node[] =>
    expand(endpoint).flatMap((one) => endpoints.read(one, args));
  const anyOf = (endpoint: Endpoint): Node | undefined => {
    const choices = readAll(endpoint);
    if (choices.length < 2) return choices[0];
    const either = heap.synthetic(call);
    for (const from of choices) heap.feed(either, { kind: 'copy', from, site: call });
    return either;
  };
  const items = handlers.flatMap((endpoint) => readAll(endpoint, call.written));
  const index = call.callee.instruction?.op === 'load' ? call.callee.instruction.index : undefined;
  const computed = method === ELEMENT && index !== undefined ? call.frame.node(index) : undefined;
  const owner = callee?.parent?.call || callee?.parent?.api.module.includes('#') ? callee.parent : undefined;
  const router = registers.onResult ? result : owner;
  const path = registers.mayBeNamed && literalOf(call.args[1]) !== undefined ? '1' : registers.path;
  const [options] = basesAt(call, limit?.option?.split('.')[0] ?? 'none');
  registry.add(
    {
      site,
      call,
      kind,
      first,
      unlessMounted,
      replies,
      limit: limit && { row: limit, options },
      framework: api.library,
      router,
      method: computed ?? (/^\d/.test(method) ? endpoints.read(method)[0] : method),
      path: path === undefined ? undefined : anyOf(path),
      items,
      validated: Object.entries(validates).flatMap(([fields, endpoint]) =>
        readAll(endpoint).map((schema) => ({ fields: fields.split('.').filter(Boolean), schema })),
      ),
    },
    registers,
    registers.bindsRouter && router ? heap.make(heap.synthetic(call), router) : undefined,
  );
}
