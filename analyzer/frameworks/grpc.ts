/** A gRPC service is an object, and each of its methods is a handler. */
import { libraryValue } from '../evaluate/constants.js';
import type { Hook } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import type { Value } from '../evaluate/values.js';
import { nameOf, nodesIn } from '../ir.js';
import type { ApiPath } from '../models/row.js';
import { closureIn, membersIn } from './framework.js';
import type { Framework } from './framework.js';

/** The service's definition is in a .proto file, so a class's own helpers are told apart by being called on `this`. */
const helpersOf = (method: Value): string[] =>
  nodesIn(closureIn(method)?.code?.ir.body ?? { op: 'const', value: undefined }, 'call').flatMap(({ callee, name }) =>
    callee.op === 'load' && nameOf(callee.object) === 'this' ? name : [],
  );

const serving =
  (type: ApiPath): Hook =>
  (m, call) => {
    const [, service] = call.args;
    const methods = [...membersIn(service)].filter(([, { value }]) => isCallable(value));
    const helpers = new Set(methods.flatMap(([, { value }]) => helpersOf(value)));
    const shared = {
      call,
      framework: 'grpc',
      router: libraryValue(call.receiver),
      methods: ['GRPC'],
      params: [type, ''],
      receiver: service,
    };
    for (const [name, { value, site = call.site }] of methods)
      if (!helpers.has(name)) add(m, { ...shared, kind: 'message', site, paths: [name], items: [value] });
    return undefined;
  };

export const grpc: Framework = () => ({
  hooks: {
    'grpc#Server:{addService,addProtoService}': serving('grpc#Call:'),
    'grpc#Server:add': serving('grpc#Request:'),
  },
});
