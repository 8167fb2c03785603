import fs from 'node:fs';
import { ORDERS, type AgentEvent, type Orders } from './protocol.js';

// Taken before the runtime or the target can wrap them.
const { openSync, writeSync } = fs;
const { stringify } = JSON;

export const orders = JSON.parse(process.env[ORDERS] ?? '') as Orders;

const log = openSync(orders.log, 'a');

export function tell(event: AgentEvent): void {
  writeSync(log, `${stringify(event)}\n`);
}

export const messageOf = (error: unknown): string =>
  (error instanceof Error ? `${error.name}: ${error.message}` : 'an error').slice(0, 200);
