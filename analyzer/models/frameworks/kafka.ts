/** kafkajs, and Confluent's client in its kafkajs form. */
import type { Framework } from '../index.js';
import { consumes, MEBIBYTE, message } from './messages.js';

export const kafka: Framework = {
  rows: [
    { api: '@confluentinc/kafka-javascript:KafkaJS', is: 'kafkajs:' },
    { api: 'kafkajs:{Consumer,Kafka().consumer}', returns: 'kafkajs#Consumer:' },
    { api: 'kafkajs#Consumer:subscribe', flows: ['0.topic -> this.topics', '0.topics -> this.topics'] },
    { api: 'kafkajs#Consumer:run', registers: consumes('KAFKA', 'this.topics', '0.eachMessage', 'kafkajs#Delivery:') },
    { api: 'kafkajs#Consumer:run', registers: consumes('KAFKA', 'this.topics', '0.eachBatch', 'kafkajs#Delivery:') },
    { api: 'kafkajs#Delivery:{message,batch.messages.[],batch.messages.*}', is: 'kafkajs#Message:' },
    { api: 'kafkajs#Message:{key,value,headers}', input: message(MEBIBYTE, "Kafka's default limit") },
  ],
};
