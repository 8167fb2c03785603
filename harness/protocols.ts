import type { Lifeline } from '../analyzer/result.js';

/** WebSocket, socket.io and plain TCP, by the word that starts a lifeline's name. */
const SOCKETS = ['WS', 'SOCKET', 'TCP'];
const BROKERED = ['AMQP', 'JOB', 'KAFKA', 'MESSAGE', 'SQS'];

export const protocolOf = ({ name }: Lifeline): string => name.split(' ')[0] ?? '';

export const isSocket = (lifeline: Lifeline): boolean => SOCKETS.includes(protocolOf(lifeline));

/** Whether the prober can be its client. */
export const isServed = (lifeline: Lifeline): boolean => lifeline.route !== undefined || isSocket(lifeline);

export function whyNotServed(lifeline: Lifeline): string {
  return BROKERED.includes(protocolOf(lifeline))
    ? 'needs a message broker: its input comes from a queue'
    : `the harness has no client for ${lifeline.name}`;
}
