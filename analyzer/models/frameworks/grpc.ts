/** @grpc/grpc-js, the older grpc, and nice-grpc. */
import type { Call, Node, Site } from '../../link/graph.js';
import { FunctionToken } from '../../link/tokens.js';
import type { LibraryToken } from '../../link/tokens.js';
import type { Framework } from '../index.js';
import type { ApiPath, BodyLimit } from '../row.js';
import { Agenda, watchMembers } from './discovery.js';
import { MEBIBYTE, message } from './messages.js';

const MAX_MESSAGE = 4 * MEBIBYTE;
const MESSAGE = { ...message(MAX_MESSAGE, "gRPC's default limit"), format: 'raw' as const };
const LIMIT: BodyLimit = { name: 'gRPC', option: String.raw`0.grpc\.max_receive_message_length`, bytes: MAX_MESSAGE };

export const grpc: Framework = {
  rows: [
    { api: '{@grpc/grpc-js,grpc}:Server', returns: 'grpc#Server:', limit: LIMIT },
    { api: 'nice-grpc:createServer', returns: 'grpc#Server:', limit: LIMIT },
    { api: 'grpc#Server:{use,with}', flows: ['this -> result'] },
    { api: 'grpc#Server:{add,addService,addProtoService}', flows: [] },
    { api: '{grpc#Call:{request,[]},grpc#Request:}', input: MESSAGE },
    // Generated classes have a getter for each field.
    { api: 'grpc#Call:{request,[]}.*', flows: ['this -> result'] },
    { api: 'grpc#Call:metadata', input: { part: 'headers', bytes: 64 * 1024, limitedBy: "HTTP/2's limit on headers" } },
    { api: 'grpc#Call:metadata.get', flows: ['this[0] -> result[]'] },
    { api: 'grpc#Call:metadata.getMap', flows: ['this -> result'] },
    { api: 'grpc#Call:{write,end}', flows: [] },
  ],

  discover({ calls, heap, registry }) {
    const agenda = new Agenda();
    const serve =
      (type: ApiPath) =>
      (call: Call, { parent: router }: LibraryToken): void => {
        const service = call.args[1];
        const add = (name: string, method: Node, site: Site): void => {
          const described = { site, call, router, framework: 'grpc', method: 'GRPC', path: name, items: [method] };
          if (name !== 'constructor' && !isHelper(method))
            registry.add({ ...described, kind: 'message' }, { params: [type] }, service);
        };
        if (service) watchMembers(heap, service, (name, method, site) => agenda.atLast(() => add(name, method, site)));
      };
    calls.watch('grpc#Server:{addService,addProtoService}', serve('grpc#Call:'));
    calls.watch('grpc#Server:add', serve('grpc#Request:'));
    return agenda.step;
  },
};

/** The service's definition is in a .proto file, so a class's own helpers are told apart by being called on `this`. */
const isHelper = ({ tokens }: Node): boolean =>
  tokens.some(
    (token) =>
      token instanceof FunctionToken &&
      [...token.frames.values()].some(({ callers }) => callers.some(({ call }) => (call?.receiver?.param ?? 0) < 0)),
  );
