import type { Parcel } from './copies.js';

/** A unit's `workerData`. */
export interface Target {
  url: string;
  exportName: string;
}

/** A call with no `args` only loads the function. */
export interface Call {
  id: number;
  args?: Parcel<unknown[]>;
}

/** Posted as the function is entered, which is when its time starts. */
export interface Started {
  startedCall: number;
  threadId: number;
}

/** Cloning an error drops its name and its own fields, such as `code`, so they travel beside it. */
export type Outcome = { value: Parcel<unknown> } | { thrown: unknown; fields: object };
