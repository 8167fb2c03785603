import { InputError } from '../api/errors.js';
import type { Confirmation, ConfirmOptions, Finding } from '../api/index.js';
import { visible } from '../reports/escape.js';
import { confirmingNotice } from '../reports/wording.js';
import { progressLine } from './progress.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface ConfirmFlags {
  confirm?: boolean;
  /** False for `--no-sandbox`. */
  sandbox?: boolean;
}

/** The options to confirm with, if that was asked for. */
export function confirmingOf(
  { confirm, sandbox }: ConfirmFlags,
  configured?: ConfirmOptions,
): ConfirmOptions | undefined {
  if (confirm) return { ...configured, ...(sandbox === false && { sandbox }) };
  if (sandbox === false) throw new InputError('--no-sandbox needs --confirm');
  return undefined;
}

/**
 * Does work that runs the scanned code: says so first, and prints each result as it comes. Before a signal ends this
 * process, the work cleans up and `onStopped` is given the results so far.
 */
export async function whileConfirming<T>(
  options: ConfirmOptions,
  work: (options: ConfirmOptions) => Promise<T>,
  onStopped?: (results: ReadonlyMap<Finding, Confirmation>) => Promise<void>,
): Promise<T> {
  const progress = progressLine();
  const stopping = new AbortController();
  const stop = (signal: NodeJS.Signals): void => stopping.abort(signal);
  const onStart = (unsandboxed: string | undefined): void => {
    progress.clear();
    console.error(visible(confirmingNotice(unsandboxed)));
    for (const signal of SIGNALS) process.on(signal, stop);
  };
  const results = new Map<Finding, Confirmation>();
  const onConfirmation = (finding: Finding, confirmation: Confirmation): void => {
    results.set(finding, confirmation);
    progress.clear();
    console.error(visible(`${finding.file}:${finding.line} ${finding.rule}: ${confirmation.status}`));
  };
  try {
    return await work({ ...options, signal: stopping.signal, onStart, onConfirmation, onProgress: progress.update });
  } finally {
    progress.clear();
    for (const signal of SIGNALS) process.off(signal, stop);
    if (stopping.signal.aborted) {
      await onStopped?.(results);
      process.kill(process.pid, stopping.signal.reason as NodeJS.Signals);
    }
  }
}
