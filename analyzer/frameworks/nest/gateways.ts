/** A gateway is a server of socket.io's or of ws's, and its own methods may listen to that server's sockets. */
import { bound } from '../../evaluate/builtins/functions.js';
import { fieldAt } from '../../evaluate/constants.js';
import { set } from '../../evaluate/fields.js';
import type { Machine } from '../../evaluate/machine.js';
import { newRouter } from '../../evaluate/registrations.js';
import type { Obj, Unknown } from '../../evaluate/values.js';
import { GATEWAYS } from '../../models/frameworks/nest.js';
import { closureIn, usesAny } from '../framework.js';
import type { Mark, Marks } from './marks.js';

/** The server behind a gateway, as if the decorator had made it with its options. */
export function serverOf(m: Machine, { maker }: Mark): Unknown {
  const library = usesAny(m, /^@nestjs\/platform-ws$/) ? 'ws' : 'socket.io';
  const call = { ...maker, rows: [{ api: '', limit: GATEWAYS[library] }] };
  return Object.assign(newRouter(m, `${library}#Server:`), { call });
}

/** Hands the gateway its server, and has it listen for connections. */
export function openGateway(m: Machine, marks: Marks, owner: Obj, server: Unknown): void {
  const gateway = m.injector.resolve(owner);
  for (const { name, member } of marks.within(owner))
    if (name === 'WebSocketServer' && member) set(m, gateway, member, server);
  if (fieldAt(gateway, 'afterInit')) m.attempt(() => m.callMethod(gateway, 'afterInit', [server]));
  const onConnection = closureIn(fieldAt(gateway, 'handleConnection'));
  if (!onConnection) return;
  m.site = onConnection.site;
  m.callMethod(server, 'on', ['connection', bound(m, onConnection, gateway, [])]);
}
