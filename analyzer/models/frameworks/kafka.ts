import type { Row } from '../row.js';
/** kafkajs, node-rdkafka, Confluent's client in both their forms, kafka-node and no-kafka. */
import { LISTEN } from '../node.js';
import { consumes, MEBIBYTE, message } from './messages.js';

export const KAFKA: Row[] = [
  { api: '@confluentinc/kafka-javascript:KafkaJS', is: 'kafkajs:' },
  { api: 'kafkajs:{Consumer,Kafka().consumer}', returns: 'kafkajs#Consumer:' },
  { api: 'kafkajs#Consumer:subscribe', flows: ['0.topic -> this.topics', '0.topics -> this.topics'] },
  { api: 'kafkajs#Consumer:run', registers: consumes('KAFKA', 'this.topics', '0.eachMessage', 'kafkajs#Delivery:') },
  { api: 'kafkajs#Consumer:run', registers: consumes('KAFKA', 'this.topics', '0.eachBatch', 'kafkajs#Delivery:') },
  { api: 'kafkajs#Delivery:{message,batch.messages.[],batch.messages.*}', is: 'kafkajs#Message:' },
  {
    api: '{{node-rdkafka,@confluentinc/kafka-javascript}:KafkaConsumer,kafka-node:{Consumer,ConsumerGroup,HighLevelConsumer}}',
    returns: 'kafka#Emitter:',
  },
  {
    api: `kafka#Emitter:${LISTEN}`,
    event: /^(?:data|message)$/,
    flows: ['this -> result'],
    registers: consumes('KAFKA', undefined, '1', 'kafkajs#Message:'),
  },
  {
    api: 'no-kafka:GroupConsumer().init',
    registers: { ...consumes('KAFKA', '0.subscriptions', '0.handler', 'kafka#Set:'), each: '0' },
  },
  { api: 'no-kafka:SimpleConsumer().subscribe', registers: consumes('KAFKA', '0', 'last', 'kafka#Set:') },
  { api: 'kafka#Set:{[],*}', is: 'kafkajs#Delivery:' },
  { api: 'kafkajs#Message:{key,value,headers}', input: message(MEBIBYTE, "Kafka's default limit") },
];
