import fs from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { SettingsError } from '../settings.js';
import type { EndpointData } from './endpoint-thread.js';

/** Tells the processes that this one starts where to put their totals, and that the endpoint is taken care of. */
const FOLDER = 'EHP_SCAN_METRICS_FOLDER';
const PREFIX = 'ehp-scan-metrics-';
const START_PATIENCE_MS = 30_000;

const { lstatSync, mkdirSync, mkdtempSync, rmSync } = fs;

/** Returns the folder for totals, if `env` asks for metrics. The first process to be asked serves them. */
export function openMetrics(env: NodeJS.ProcessEnv): string | undefined {
  if (env.EHP_SCAN_METRICS === undefined) return undefined;
  return (env[FOLDER] ??= serve(env.EHP_SCAN_METRICS));
}

function serve(address: string): string {
  const [, bracketed, named, digits] = /^(?:\[(.+)\]:|([^:]+):)?(\d{1,5})$/.exec(address) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535)) {
    throw new SettingsError(`metrics need a port, or a host and a port as in 0.0.0.0:9464, not "${address}"`);
  }
  try {
    // A cluster's worker whose primary is not patched, as under pm2, shares the task with its siblings.
    const isStandby = (createRequire(import.meta.url)('node:cluster') as { isWorker: boolean }).isWorker;
    const folder = isStandby ? sharedFolder(port) : ownFolder();
    const ready = new Int32Array(new SharedArrayBuffer(4));
    const { port1, port2: failures } = new MessageChannel();
    const workerData: EndpointData = {
      host: bracketed ?? named ?? '127.0.0.1',
      port,
      folder,
      isStandby,
      ready,
      failures,
    };
    const options = { workerData, transferList: [failures], execArgv: [], env: {} };
    new Worker(new URL('./endpoint-thread.js', import.meta.url), options).unref();
    Atomics.wait(ready, 0, 0, START_PATIENCE_MS);
    const failure = receiveMessageOnPort(port1);
    if (failure) throw new Error(failure.message as string);
    return folder;
  } catch (error) {
    throw new SettingsError(`cannot serve metrics at ${address}: ${(error as Error).message}`);
  }
}

function ownFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), PREFIX));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function sharedFolder(port: number): string {
  const folder = join(tmpdir(), `${PREFIX}${process.ppid}-${port}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid } = lstatSync(folder);
  if (uid !== (process.getuid?.() ?? uid)) throw new Error(`${folder} belongs to another user`);
  return folder;
}
