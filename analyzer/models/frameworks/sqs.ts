/** Amazon SQS, through sqs-consumer or by polling with either version of the SDK. */
import type { Call, Node } from '../../link/graph.js';
import type { Linker } from '../../link/linker.js';
import { LibraryToken } from '../../link/tokens.js';
import type { Framework } from '../index.js';
import { consumes, MEBIBYTE, message } from './messages.js';

const CONSUMER = 'sqs-consumer:{,Consumer,create,Consumer.create}';
const SDK = '@aws-sdk/client-sqs';

export const sqs: Framework = {
  rows: [
    { api: CONSUMER, registers: consumes('SQS', undefined, '0.handleMessage', 'sqs#Message:') },
    { api: CONSUMER, registers: consumes('SQS', undefined, '0.handleMessageBatch', 'sqs#Messages:') },
    { api: `{${SDK}:{SQS,SQSClient},aws-sdk:SQS,aws-sdk/clients/sqs:}`, returns: 'sqs#Client:' },
    { api: `${SDK}:ReceiveMessageCommand`, returns: 'sqs#Receive:' },
    { api: 'sqs#Client:{send,receiveMessage}', flows: [] },
    { api: 'sqs#Reply:promise', flows: ['this -> result'] },
    { api: 'sqs#Reply:Messages', is: 'sqs#Messages:' },
    { api: 'sqs#Messages:{[],*}', is: 'sqs#Message:' },
    { api: 'sqs#Message:{Body,MessageAttributes}', input: message(MEBIBYTE, "SQS's limit") },
  ],

  discover(linker) {
    const { calls, heap } = linker;
    const polls = new Set<Call>();
    const poll = (call: Call): void => void (polls.has(call) || receive(linker, call, polls));
    calls.watch('sqs#Client:receiveMessage', poll);
    calls.watch('sqs#Client:send', (call) => {
      for (const command of call.args.slice(0, 1))
        heap.watch(
          command,
          (token) => token instanceof LibraryToken && token.api.base?.module === 'sqs#Receive' && poll(call),
        );
    });
    return () => false;
  },
};

/** Nothing is registered: the function that asks for messages is their handler. */
function receive({ heap, registry, calls }: Linker, call: Call, polls: Set<Call>): void {
  polls.add(call);
  const registration = registry.open({ site: call, kind: 'message', framework: 'sqs', method: 'SQS', items: [] });
  const reply = registry.input(registry.adopt(registration, call.frame), 0, 'sqs#Reply:') as Node;
  heap.feed(call.result, { kind: 'copy', from: reply, site: call });
  for (const callback of call.args.slice(1))
    calls.connect(callback, { call, args: [undefined, reply], timing: 'later' });
}
