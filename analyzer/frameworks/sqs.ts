/** Polling Amazon SQS. Nothing is registered: the function that keeps asking for messages is their handler. */
import { bound } from '../evaluate/builtins/functions.js';
import { libraryValue } from '../evaluate/constants.js';
import type { Frame } from '../evaluate/frame.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook } from '../evaluate/machine.js';
import { add } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { nodesIn } from '../ir.js';
import { stepAt } from './framework.js';
import type { Framework } from './framework.js';

function pollerOf(asking: Frame): Frame {
  let frame: Frame | undefined = asking;
  while (frame?.closure && !nodesIn(frame.code.ir.body, 'loop').some(({ awaits }) => awaits)) frame = frame.caller;
  return frame?.closure ? frame : asking;
}

export const sqs: Framework = (m) => {
  const polls = new Set<unknown>();
  const receive: Hook = (_, { site, args: [, callback] }) => {
    if (!m.request && !polls.has(site)) {
      const { closure, call, code } = pollerOf(m.frame);
      const poller = closure
        ? bound(m, closure, call.receiver, call.args)
        : stepAt(m, site, () => void m.loader.runTopLevel(code.module));
      add(m, { site, kind: 'message', framework: 'sqs', methods: ['SQS'], items: [poller] });
      polls.add(site);
    }
    const reply = requestValue(m, 'sqs#Reply:');
    if (isCallable(callback)) m.later('later', () => m.call(callback, [null, reply]));
    return reply;
  };
  const isReceiving = (command: Parameters<typeof libraryValue>[0]): boolean =>
    libraryValue(command)?.api?.base?.module === 'sqs#Receive';
  return {
    hooks: {
      'sqs#Client:receiveMessage': receive,
      'sqs#Client:send': (_, call) => (isReceiving(call.args[0]) ? receive(m, call) : DECLINED),
    },
  };
};
