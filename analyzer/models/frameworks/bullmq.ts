import type { Row } from '../row.js';
/** BullMQ, Bull and Bee-Queue. A processor that is given as a path runs in another process, and is no lifeline. */
import { consumes, QUEUED } from './messages.js';

export const BULLMQ: Row[] = [
  { api: '{bullmq:Worker,@taskforcesh/bullmq-pro:WorkerPro}', registers: consumes('JOB', '0', '1', 'bullmq#Job:') },
  { api: '{bull:,bee-queue:}', returns: 'bullmq#Queue:', flows: ['0 -> result.name'] },
  { api: 'bullmq#Queue:process', event: /./, registers: consumes('JOB', '0', 'last', 'bullmq#Job:') },
  { api: 'bullmq#Queue:process', event: '', registers: consumes('JOB', 'this.name', 'last', 'bullmq#Job:') },
  { api: 'bullmq#Job:data', input: QUEUED },
];
