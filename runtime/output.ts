import fs from 'node:fs';
import { hostname } from 'node:os';
import type { Frame, Position, RuntimeEvent } from './events.js';
import { measure } from './metrics/measurements.js';
import { tally } from './metrics/tally.js';
import type { Settings } from './settings.js';
import { sleep } from './time.js';

const { writeSync } = fs;
const { stringify } = JSON;

const FRAMES_SHOWN = 10;
const FULL_PIPE_PATIENCE_MS = 50;

const PINO_LEVELS = { info: 30, warn: 40, error: 50, fatal: 60 };
const LEVELS = { 'stall-end': 'info', stall: 'warn', timeout: 'error', crash: 'fatal' } as const;
const HOST = hostname();

export function writeEvent(event: RuntimeEvent, { format, output, metricsFolder }: Settings): void {
  if (metricsFolder) tally(metricsFolder, measure(event));
  writeLine(format === 'json' ? asLogLine(event, LEVELS[event.type], headline(event)) : describe(event), output);
}

/** The event as JSON, with the fields that pino's tools look for. */
export function asLogLine(event: object, level: keyof typeof PINO_LEVELS, msg: string): string {
  return stringify({ level: PINO_LEVELS[level], name: 'ehp-scan', hostname: HOST, msg, ...event });
}

/** Writes straight to the descriptor: `process.stderr` needs the event loop, which may be the one that is stuck. */
export function writeLine(line: string, output: number): void {
  let rest = Buffer.from(`${line}\n`);
  for (let waited = 0; rest.length > 0 && waited < FULL_PIPE_PATIENCE_MS;) {
    try {
      rest = rest.subarray(writeSync(output, rest));
    } catch (error) {
      // A log that is closed or full must not take the server down with it.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') return;
      sleep(1);
      waited++;
    }
  }
}

export function describe(event: RuntimeEvent): string {
  const { request, stack } = event;
  const lines = [`ehp-scan: ${headline(event)}`];
  if (event.type === 'stall' || event.type === 'timeout') {
    if (request)
      lines.push(`  serving ${request.method} ${request.url}${request.address ? ` for ${request.address}` : ''}`);
    lines.push(...stack.slice(0, FRAMES_SHOWN).map((frame) => `    at ${describeFrame(frame)}`));
  }
  const hot = event.lines ?? [];
  if (hot.some(({ file, line }) => file !== event.file || line !== event.line)) {
    lines.push(...hot.map((line) => `  ${line.ms} ms at ${position(line)}`));
  }
  return lines.map(escapeControls).join('\n');
}

function headline(event: RuntimeEvent): string {
  const handler = event.handler === 'event-loop' ? 'the event loop' : 'a pool worker';
  const place = `${event.api ? ` in ${event.api}` : ''}${event.file ? ` at ${position(event)}` : ''}`;
  const where = place || ' in native code';
  switch (event.type) {
    case 'stall':
      return `${handler} has been held for ${event.elapsedMs} ms${where}`;
    case 'stall-end':
      return `${handler} is free again after ${event.elapsedMs} ms${where}`;
    case 'timeout':
      return `TimeoutError after ${event.elapsedMs} ms (limit ${event.timeoutMs} ms)${where}`;
    case 'crash':
      return `this process is ending, since the work that timed out${where} may be half done: ${event.reason}`;
  }
}

export function describeFrame(frame: Frame): string {
  return frame.function ? `${frame.function} (${position(frame)})` : position(frame);
}

function position({ file, line, column }: Position): string {
  return `${file ?? '<anonymous>'}${line === null ? '' : `:${line}:${column}`}`;
}

/** The URL is the client's text, and must not steer a terminal. */
export function escapeControls(line: string): string {
  return line.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
