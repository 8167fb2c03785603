// What each of a unit's threads runs.
import { parentPort, threadId, workerData } from 'node:worker_threads';
import { pack, unpack } from './copies.js';
import type { Call, Outcome, Started, Target } from './protocol.js';

type Work = (...args: unknown[]) => unknown;

/** Begun by the first call: a module that kills its thread as it loads must not be started over and over. */
let loading: Promise<Work> | undefined;

async function load({ url, exportName }: Target): Promise<Work> {
  const namespace = (await import(url)) as Record<string, unknown>;
  // Node finds only some of a CommonJS module's names. All are on its default export.
  const commonJs = Object(namespace.default) as Record<string, unknown>;
  for (const owner of [namespace, commonJs]) {
    const work = Object.hasOwn(owner, exportName) ? owner[exportName] : undefined;
    if (typeof work === 'function') return (work as Work).bind(owner);
  }
  const exported = Object.entries({ ...commonJs, ...namespace }).filter(([, value]) => typeof value === 'function');
  const names = exported.map(([name]) => name).join(', ') || 'none';
  throw new TypeError(`offload: ${url} exports no function "${exportName}"; it exports ${names}`);
}

export default async function run({ id, args }: Call): Promise<Outcome> {
  try {
    const work = await (loading ??= load(workerData as Target));
    if (!args) return { value: pack(undefined) };
    parentPort?.postMessage({ startedCall: id, threadId } satisfies Started);
    return { value: pack(await work(...unpack(args))) };
  } catch (thrown) {
    const fields = thrown instanceof Error ? [['name', thrown.name], ...Object.entries(thrown)] : [];
    const plain = fields.filter(([, value]) => ['string', 'number', 'boolean'].includes(typeof value));
    return { thrown, fields: Object.fromEntries(plain) as object };
  }
}
