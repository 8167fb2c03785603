// Loaded into every Node process of the target, before its own code.
import { subscribe } from 'node:diagnostics_channel';
import { isMainThread, Worker } from 'node:worker_threads';
import { framesOf, trace } from '../../runtime/stacks/capture.js';
import { confine } from './confine.js';
import { messageOf, orders, tell } from './log.js';
import { WHERE } from './protocol.js';
import { armTripwire } from './tripwire.js';
import { watchParsing, watchRegex } from './unseen.js';

if (isMainThread) {
  // The two innermost frames are this function and the expression that the meter evaluated.
  Object.defineProperty(globalThis, Symbol.for(WHERE), { value: () => framesOf(trace()).slice(2) });
  new Worker(new URL('./meter.js', import.meta.url), {
    execArgv: [],
    env: { ...process.env, NODE_OPTIONS: '' },
  }).unref();

  let isServing = false;
  confine((port) => {
    // Most guesses at a request are wrong, and a restart for each that throws would take all the time there is.
    if (!isServing) process.on('uncaughtException', (error) => tell({ type: 'threw', message: messageOf(error) }));
    isServing = true;
    armTripwire();
    tell({ type: 'listening', port });
  });
  // Each input comes on a connection of its own.
  subscribe('net.server.socket', armTripwire);
  if (orders.culprit === 'body-parser') watchParsing();
  if (orders.culprit === 'regex') watchRegex(orders.regexSource ?? '');
  await import('../../runtime/register.js');
  if (orders.addonHandler) (await import('./addons.js')).watchAddons(orders.addonHandler);
}
