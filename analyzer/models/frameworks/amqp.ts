import type { Row } from '../row.js';
/** amqplib, with promises or callbacks, and amqp-connection-manager. */
import { consumes, opens, QUEUED } from './messages.js';

export const AMQP: Row[] = [
  { api: '{amqplib/callback_api:,amqplib/channel_api:,amqp-connection-manager:}', is: 'amqplib:' },
  opens('amqplib:{connect,Connection,ChannelModel}', 'amqplib#Connection:'),
  opens('{amqplib#Connection:create{,Confirm}Channel,amqplib:{,Confirm}Channel}', 'amqplib#Channel:'),
  { api: 'amqplib#Connection:createChannel', flows: ['amqplib#Channel: -> 0.setup(0)'], timing: 'later' },
  { api: 'amqplib#Channel:addSetup', flows: ['this -> 0(0)'], timing: 'later' },
  { api: 'amqplib#Channel:consume', registers: consumes('AMQP', '0', '1', 'amqplib#Message:') },
  { api: 'amqplib#Message:{content,properties.headers}', input: QUEUED },
  {
    api: 'amqplib#Message:{fields.routingKey,properties.*}',
    input: { ...QUEUED, bytes: 255, limitedBy: "AMQP's limit on a name" },
  },
];
