// How a process that must be replaced gives its ports to `ehp-scan run`, and how the next one gets them.

/** The variable that holds a `Legacy`, as JSON. */
export const SUPERVISED = 'EHP_SCAN_SUPERVISED';

/** `EX_TEMPFAIL`: the status of a process that ends because a timeout left it in doubt. */
export const CRASHED = 75;

/** The descriptors that a supervised process starts with. */
export interface Legacy {
  /** Leads to the supervisor. */
  channel: number;
  /** Listening sockets, each with the address that was asked for. */
  ports: [address: string, descriptor: number][];
  isReplacement: boolean;
}

/** A port comes with its socket. */
export type Letter = { port: string } | { crashed: number };
