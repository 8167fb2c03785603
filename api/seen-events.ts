/** Reads the stalls out of a log of the runtime's JSON events, which may hold other lines too. */
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { InputError } from '../analyzer/errors.js';

const POSITION = z.object({ file: z.string().nullable(), line: z.number().nullable(), column: z.number().nullable() });
const EVENT = POSITION.extend({
  type: z.enum(['stall', 'stall-end', 'timeout']),
  id: z.string(),
  pid: z.number(),
  hostname: z.string().optional(),
  time: z.string(),
  handler: z.enum(['event-loop', 'worker-pool']),
  elapsedMs: z.number(),
  api: z.string().nullable(),
  request: z.object({ method: z.string(), url: z.string() }).nullable(),
  stack: z.array(POSITION.extend({ generated: POSITION.optional() })),
  lines: z.array(POSITION).optional(),
});

/** The last word on one stall or timeout. */
export type Stall = z.infer<typeof EVENT>;

export async function readStalls(file: string): Promise<Stall[]> {
  const stalls: Stall[] = [];
  const unended = new Map<string, number>();
  let isPretty = false;
  try {
    for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
      isPretty ||= line.startsWith('ehp-scan: ');
      const event = eventIn(line);
      if (!event) continue;
      const key = [event.hostname, event.pid, event.id].join();
      const index = (event.type === 'stall-end' ? unended.get(key) : undefined) ?? stalls.length;
      stalls[index] = event;
      if (event.type === 'stall') unended.set(key, index);
      else unended.delete(key);
    }
  } catch (error) {
    throw new InputError(`cannot read the events in ${file}: ${(error as Error).message}`);
  }
  if (stalls.length === 0 && isPretty) {
    throw new InputError(`the events in ${file} are not JSON: write them with \`ehp-scan run --format json\``);
  }
  return stalls;
}

/** Log collectors put a time or a container's name before the line. */
function eventIn(line: string): Stall | undefined {
  if (!line.includes('"elapsedMs"')) return undefined;
  try {
    return EVENT.safeParse(JSON.parse(line.slice(line.indexOf('{')))).data;
  } catch {
    // Cut short, or not JSON.
    return undefined;
  }
}
