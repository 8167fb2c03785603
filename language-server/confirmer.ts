/** The process that confirms one finding. It cleans up and ends when its parent lets go of it, or dies. */
import { join } from 'node:path';
import { confirm, type ConfirmOptions } from '../api/confirm.js';
import { savedText } from '../api/disk.js';
import type { Confirmation, ScanResult } from '../api/index.js';

export interface Order {
  root: string;
  result: ScanResult;
  options?: ConfirmOptions;
}

export type Answer = { started: { unsandboxed?: string } } | { confirmation?: Confirmation } | { failure: string };

const answer = (message: Answer): void => void (process.connected && process.send?.(message));

const stopping = new AbortController();
process.once('disconnect', () => stopping.abort());

process.once('message', async ({ root, result, options }: Order) => {
  try {
    const confirmed = await confirm(
      { root, result, sourceOf: (file) => savedText(join(root, file)) },
      { ...options, signal: stopping.signal, onStart: (unsandboxed) => answer({ started: { unsandboxed } }) },
    );
    answer({ confirmation: confirmed.result.findings[0]?.confirmation });
  } catch (error) {
    answer({ failure: error instanceof Error ? error.message : String(error) });
  }
});
