/** The grammar of endpoints and flows, which `row.ts` describes. */
import { InputError } from '../errors.js';
import { memoized } from '../memoized.js';
import type { Endpoint, Row } from './row.js';

const BASE = /^(?:this|callee|result|last|\*|\d+\+?)/;
const STEP = /\.\.\.|\.(?:[\w$-]|\\\.)+|\[\d*\.?\]|\{\}|\((?:\d*|this)\)/g;

/** `0.routes[]` gives `['0', '.routes', '[]']`. */
export const parseEndpoint = memoized((endpoint: Endpoint): readonly string[] => {
  const base = BASE.exec(endpoint)?.[0] ?? '';
  const steps = [base, ...(endpoint.slice(base.length).match(STEP) ?? [])];
  if (!base || steps.join('') !== endpoint)
    throw new InputError(`"${endpoint}" names no value of a call: write it like "0", "this", "result" or "1(0)"`);
  return steps.map((step) => step.replaceAll('\\', ''));
});

export interface Flow {
  row: Row;
  /** An endpoint's steps, a type's path, or none for stored data. */
  from: readonly string[] | string | undefined;
  derives: boolean;
  to: readonly string[] | undefined;
}

/** All that a row says about where values go. */
export const flowsOf = memoized(
  (row: Row): Flow[] => [
    ...(row.flows ?? []).map((flow) => parseFlow(row, flow)),
    ...(row.receives ?? []).map((endpoint) => parseFlow({ api: row.api, timing: 'later' }, `result[] -> ${endpoint}`)),
    ...(row.stored ?? []).map((endpoint) => ({ row, from: undefined, derives: false, to: parseEndpoint(endpoint) })),
  ],
  new WeakMap(),
);

function parseFlow(row: Row, flow: string): Flow {
  const [from = '', arrow, to] = flow.split(' ');
  return {
    row,
    from: from.includes(':') ? from : parseEndpoint(from),
    derives: arrow === '~>',
    to: to ? parseEndpoint(to) : undefined,
  };
}

/** Whether a row says what a call does, so that it is no longer one into unknown code. */
export const explainsCall = (row: Row): boolean =>
  Boolean(row.flows ?? row.returns ?? row.stored ?? row.registers ?? row.check ?? row.limit ?? row.standIn);
