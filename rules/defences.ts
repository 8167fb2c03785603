// What keeps a server up until a finding is fixed. docs/guard.md has the defences themselves.

const ACCOUNTING = 'resource accounting (`ehp-scan run --guard`)';
const OFFLOAD = '`offload` from `ehp-scan/runtime`';

export const DEFENCES = {
  /** JavaScript that can run for as long as the input likes. */
  dispersion: `Until then, move the function to threads of its own with ${OFFLOAD}, which ends a call that passes its deadline.`,
  /** Work that is bounded, and harmful when it is repeated. */
  accounting: `Until then, ${ACCOUNTING} refuses a client that keeps sending such requests.`,
  /** A call that can hold a pool thread for good. Worker threads share that pool. */
  pool: `Until then, \`ehp-scan run --enforce\` ends the call, and ${ACCOUNTING} refuses a client that keeps the pool full.`,
  /** Native code, which a thread cannot be made to leave. */
  native: `Until then, ${ACCOUNTING} refuses a client that keeps sending such requests, and ${OFFLOAD} takes a synchronous call off the event loop.`,
  evaluation: `Until then, ${OFFLOAD} ends code that runs too long. It is no sandbox: the code can still do whatever the server can.`,
  connections:
    'Until then, connection conditioning (`ehp-scan run --guard`) closes the oldest stalled connection when a new one needs its place.',
  renegotiation:
    "Until then, connection conditioning (`ehp-scan run --guard`) caps an https server's renegotiations, whatever the limit is set to.",
};

export type Defence = keyof typeof DEFENCES;
