/** Work that recurs by the clock. It takes no input, but holds the same event loop. */
import type { Endpoint, Registers, Row } from '../row.js';

const scheduled = (path: Endpoint | undefined, ...handlers: Endpoint[]): Registers => ({
  kind: 'timer',
  method: 'TIMER',
  path,
  handlers,
  params: [],
});

export const TIMERS: Row[] = [
  { api: 'timers:setInterval', is: 'global:setInterval' },
  { api: 'timers:setTimeout', is: 'global:setTimeout' },
  { api: '{node-cron:{schedule,createTask},cron:{CronJob,job}}', registers: scheduled('0', '1') },
  { api: 'cron:CronJob{,.from}', registers: scheduled('0.cronTime', '0.onTick') },
  { api: '{node-schedule:scheduleJob,croner:{,Cron}}', registers: scheduled('0', '1+') },
  { api: '{agenda,@hokify/agenda}:{,Agenda}().define', registers: scheduled('0', '1+') },
  { api: 'toad-scheduler:{Task,AsyncTask}', registers: scheduled('0', '1') },
  { api: 'set-interval-async{,/dynamic,/fixed}:setIntervalAsync', registers: scheduled(undefined, '0') },
];
