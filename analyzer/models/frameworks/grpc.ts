/** @grpc/grpc-js, the older grpc, and nice-grpc. */
import type { BodyLimit, Row } from '../row.js';
import { MEBIBYTE, message } from './messages.js';

const MAX_MESSAGE = 4 * MEBIBYTE;
const MESSAGE = { ...message(MAX_MESSAGE, "gRPC's default limit"), format: 'raw' as const };
const LIMIT: BodyLimit = { name: 'gRPC', option: String.raw`0.grpc\.max_receive_message_length`, bytes: MAX_MESSAGE };

export const GRPC: Row[] = [
  { api: '{@grpc/grpc-js,grpc}:Server', returns: 'grpc#Server:', limit: LIMIT },
  { api: 'nice-grpc:createServer', returns: 'grpc#Server:', limit: LIMIT },
  { api: 'grpc#Server:{use,with}', flows: ['this -> result'] },
  { api: 'grpc#Server:{add,addService,addProtoService}', flows: [], serves: true },
  { api: '{grpc#Call:{request,[]},grpc#Request:}', input: MESSAGE },
  // Generated classes have a getter for each field.
  { api: 'grpc#Call:{request,[]}.*', flows: ['this -> result'] },
  { api: 'grpc#Call:metadata', input: { part: 'headers', bytes: 64 * 1024, limitedBy: "HTTP/2's limit on headers" } },
  { api: 'grpc#Call:metadata.get', flows: ['this[0] -> result[]'] },
  { api: 'grpc#Call:metadata.getMap', flows: ['this -> result'] },
  { api: 'grpc#Call:{write,end}', flows: [] },
];
