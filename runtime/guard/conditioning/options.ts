import { getHeapStatistics } from 'node:v8';
import { settle, whole, type OptionTable } from '../options.js';
import { PROXY_OPTIONS, type ProxyOptions } from '../senders.js';

export interface ConditioningOptions extends ProxyOptions {
  /** For all the process's servers together. Default: three quarters of the descriptor limit, less 32. */
  maxConnections?: number;
  /** The rate at which an upload or a download counts as making progress. Default 1024. */
  minBytesPerSecond?: number;
  /** The longest pause that an upload or a download can earn by being faster. Default 5000. */
  maxPauseMs?: number;
  /** How long a WebSocket or an event stream may be silent and still count as making progress. Default 60000. */
  maxSilenceMs?: number;
  /** Requests that may wait for their turn. Past it, the subnet with the most gets 503. Default 10000. */
  maxWaiting?: number;
  /** Addresses that share this many bits take one turn between them. Default 24. */
  ipv4Prefix?: number;
  /** Default 48. */
  ipv6Prefix?: number;
  /** TLS renegotiations allowed to one connection. Default 3. */
  maxRenegotiations?: number;
}

export type ConditioningSettings = Required<ConditioningOptions>;

/** The rest is for the application's files and its own connections. */
const SHARE_OF_DESCRIPTORS = 0.75;
const NODES_OWN_DESCRIPTORS = 32;
const HEAP_BYTES_A_CONNECTION = 16_384;
const FEWEST_BY_DEFAULT = 8;
/** Stands for the default, which depends on the process. */
const AUTOMATIC = 0;

const OPTIONS: OptionTable<ConditioningSettings> = {
  ...PROXY_OPTIONS,
  maxConnections: whole(AUTOMATIC, 1),
  minBytesPerSecond: whole(1024, 1),
  maxPauseMs: whole(5000, 1),
  maxSilenceMs: whole(60_000, 1),
  maxWaiting: whole(10_000, 1, 100_000),
  ipv4Prefix: whole(24, 1, 32),
  ipv6Prefix: whole(48, 1, 128),
  maxRenegotiations: whole(3, 0),
};

export function settleConditioning(owner: string, options: unknown): ConditioningSettings {
  const settings = settle(owner, OPTIONS, options);
  const limit = descriptorLimit();
  if (settings.maxConnections >= limit) {
    throw new TypeError(
      `${owner}: maxConnections (${settings.maxConnections}) must be below the descriptor limit (${limit})`,
    );
  }
  if (settings.maxConnections !== AUTOMATIC) return settings;
  const byDescriptors = limit * SHARE_OF_DESCRIPTORS - NODES_OWN_DESCRIPTORS;
  const byHeap = getHeapStatistics().heap_size_limit / HEAP_BYTES_A_CONNECTION;
  return { ...settings, maxConnections: Math.max(Math.floor(Math.min(byDescriptors, byHeap)), FEWEST_BY_DEFAULT) };
}

/** Only the diagnostic report gives it. Windows has none. */
function descriptorLimit(): number {
  const report = process.report as NodeJS.ProcessReport & { excludeNetwork: boolean };
  const { excludeNetwork } = report;
  // It would look up the name of every socket's peer.
  report.excludeNetwork = true;
  const { userLimits } = report.getReport() as { userLimits?: { open_files?: { soft: number | 'unlimited' } } };
  report.excludeNetwork = excludeNetwork;
  return Number(userLimits?.open_files?.soft) || Infinity;
}
