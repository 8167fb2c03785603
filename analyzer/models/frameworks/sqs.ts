import type { Row } from '../row.js';
/** Amazon SQS, through sqs-consumer or by polling with either version of the SDK. */
import { consumes, MEBIBYTE, message } from './messages.js';

const CONSUMER = 'sqs-consumer:{,Consumer,create,Consumer.create}';
export const SDK = '@aws-sdk/client-sqs';

export const SQS: Row[] = [
  { api: CONSUMER, registers: consumes('SQS', undefined, '0.handleMessage', 'sqs#Message:') },
  { api: CONSUMER, registers: consumes('SQS', undefined, '0.handleMessageBatch', 'sqs#Messages:') },
  { api: `{${SDK}:{SQS,SQSClient},aws-sdk:SQS,aws-sdk/clients/sqs:}`, returns: 'sqs#Client:' },
  { api: `${SDK}:ReceiveMessageCommand`, returns: 'sqs#Receive:' },
  { api: 'sqs#Client:{send,receiveMessage}', flows: [], serves: true },
  { api: 'sqs#Reply:promise', flows: ['this -> result'] },
  { api: 'sqs#Reply:Messages', is: 'sqs#Messages:' },
  { api: 'sqs#Messages:{[],*}', is: 'sqs#Message:' },
  { api: 'sqs#Message:{Body,MessageAttributes}', input: message(MEBIBYTE, "SQS's limit") },
];
