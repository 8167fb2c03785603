/** Reads the stalls out of a log of the runtime's JSON events, which may hold other lines too. */
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { InputError } from '../analyzer/errors.js';
import { decoderFor } from '../analyzer/text.js';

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

/** Also matches an event that has been indented, or quoted inside a log collector's own JSON. */
const PART_OF_AN_EVENT = /"handler\\?": ?\\?"(?:event-loop|worker-pool)/;

/** The last word on one stall or timeout. */
export type Stall = z.infer<typeof EVENT>;

export async function readStalls(file: string): Promise<Stall[]> {
  const stalls: Stall[] = [];
  const unended = new Map<string, number>();
  let [isPretty, hasEvents] = [false, false];
  try {
    for await (const line of createInterface({ input: Readable.from(textIn(file)), crlfDelay: Infinity })) {
      isPretty ||= line.startsWith('ehp-scan: ');
      hasEvents ||= PART_OF_AN_EVENT.test(line);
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
  if (stalls.length === 0 && hasEvents) {
    throw new InputError(
      `the events in ${file} are not as \`ehp-scan run\` wrote them: each must be one JSON object on a line of its own`,
    );
  }
  return stalls;
}

async function* textIn(file: string): AsyncGenerator<string> {
  let decoder;
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>)
    yield (decoder ??= decoderFor(chunk)).decode(chunk, { stream: true });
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
