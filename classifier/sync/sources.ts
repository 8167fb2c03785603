import type { SyncRun } from './run.js';

type Sync = (run: SyncRun) => Promise<void>;

/** Each is loaded only when it is asked for. */
export const SYNC_SOURCES = {
  osv: async (): Promise<Sync> => (await import('./osv.js')).syncOsv,
  github: async (): Promise<Sync> => (await import('./github.js')).syncGithub,
  nvd: async (): Promise<Sync> => (await import('./nvd.js')).syncNvd,
};

export type SyncSource = keyof typeof SYNC_SOURCES;
