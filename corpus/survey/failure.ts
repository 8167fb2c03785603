import type { FailureKind, Outcome } from './result.js';

/** Ends the work on one package. It is recorded, and the rest go on. */
export class PackageFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    cause: string,
  ) {
    super(cause);
  }
}

/** The disk or the table of open files is full. */
export const isMachineFault = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EMFILE'].includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');

/** Whether the registry, the token or this machine could have failed any package in the same way. */
export function mayBeOutage({ failure, scanMs }: Outcome): boolean {
  if (failure?.kind === 'timeout') return scanMs === undefined;
  return failure?.kind === 'registry' || failure?.kind === 'refused' || failure?.kind === 'crash';
}
