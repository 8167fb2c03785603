import { existsSync } from 'node:fs';
import type { Progress } from '../analyzer/analyze.js';
import { InputError } from '../analyzer/errors.js';
import { isWithin, realPath } from '../analyzer/project/disk.js';
import type { Confirmation, Finding } from '../analyzer/result.js';
import type { LoginRequest } from '../harness/plan.js';
import type { Scan } from '../scheduler/scan.js';

export interface ConfirmOptions {
  /** The shell command that starts the server, in its package's folder. By default its start script. */
  start?: string;
  /** Variables for the target, which inherits none but `PATH`. */
  env?: Record<string, string>;
  /** Sent with every request, for a server that needs a login. */
  headers?: Record<string, string>;
  /** The shell command that builds the package, in its copy. By default its build script, if it cannot start without. */
  build?: string;
  /** Requests that are sent after each start. Their cookies are kept, and `{{name}}` in `headers` is a field of a reply. */
  login?: LoginRequest[];
  /** False runs the code without bubblewrap, with the user's rights. Otherwise it is required. */
  sandbox?: boolean;
  /** Ends the target, removes its copy and rejects. */
  signal?: AbortSignal;
  /** Called before any code is run, with the reason if there will be no sandbox. */
  onStart?: (unsandboxed: string | undefined) => void;
  onProgress?: (progress: Progress) => void;
  /** Called with each result as it comes, so that a run which is stopped can keep them. */
  onConfirmation?: (finding: Finding, confirmation: Confirmation) => void;
}

/** Runs the scanned code, in a scratch copy, and gives each finding a `confirmation`. */
export async function confirm(scanned: Scan, options: ConfirmOptions = {}): Promise<Scan> {
  const { result, root, targets = [], sourceOf } = scanned;
  const { findings, lifelines } = result;
  if (findings.length === 0) return scanned;
  const [{ confirmFindings }, { HOW_TO_GET_A_SANDBOX, sandboxFault }] = await Promise.all([
    import('../harness/index.js'),
    import('../harness/sandbox.js'),
  ]);
  const { sandbox, onStart, onProgress, onConfirmation, ...settings } = options;
  const fetched = targets.filter(({ origin }) => origin !== 'local').map(({ path }) => path);
  if (!fetched.every(existsSync))
    throw new InputError(
      'the fetched package is gone: give scan() the result of openTargets(), and dispose of it last',
    );
  const fault = sandbox === false ? 'it is switched off' : sandboxFault();
  if (fault && sandbox !== false)
    throw new InputError(
      `confirming runs the scanned code, and needs a sandbox, but ${fault}. ${HOW_TO_GET_A_SANDBOX} ` +
        'To run the code without one, with your rights and access to your files, pass --no-sandbox',
    );
  onStart?.(fault);

  const confirmations = new Map<Finding, Confirmation>();
  const report = (): void => onProgress?.({ phase: 'confirming', done: confirmations.size, total: findings.length });
  report();
  await confirmFindings(
    { findings, lifelines, root, sourceOf },
    {
      ...settings,
      sandboxed: !fault,
      needsInstall: (folder) => fetched.some((one) => isWithin(realPath(one), folder)),
      onConfirmation(finding, confirmation) {
        confirmations.set(finding, confirmation);
        onConfirmation?.(finding, confirmation);
        report();
      },
    },
  );
  const confirmed = findings.map((finding) => ({ ...finding, confirmation: confirmations.get(finding) }));
  return { ...scanned, result: { ...result, findings: confirmed } };
}
