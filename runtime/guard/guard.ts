// What the patch loads for --guard.
import type { Settings } from '../settings.js';
import { readGuardConfig } from './config.js';
import { startAccounting, startConditioning } from './defences.js';
import { logGuardEvents } from './log.js';

export { accountResources, conditionConnections } from './defences.js';

export function guardServers(settings: Settings): void {
  const { accounting, conditioning } = readGuardConfig(settings.guardOptions);
  logGuardEvents(settings);
  if (accounting) startAccounting(accounting);
  if (conditioning) startConditioning(conditioning);
}
