import type { FailureKind } from './result.js';

/** Ends the work on one package. It is recorded, and the rest go on. */
export class PackageFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    cause: string,
  ) {
    super(cause);
  }
}
