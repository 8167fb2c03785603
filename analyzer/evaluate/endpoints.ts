/** Finds the values that a row's endpoints name at a call. */
import { ELEMENT } from '../ir.js';
import { parseEndpoint } from '../models/endpoint.js';
import type { Endpoint } from '../models/row.js';
import { expand } from 'brace-expansion';
import { fieldsAt } from './constants.js';
import type { Field } from './constants.js';
import type { Call, LibraryCall, Value } from './values.js';

type Operands = Pick<Call, 'receiver' | 'args' | 'site'> & Partial<Pick<LibraryCall, 'callee' | 'result'>>;

/** The values that an endpoint's base names. */
export function basesAt({ receiver, args, callee, result }: Operands, base: string): readonly Value[] {
  if (base === '*' || base.endsWith('+')) return args.slice(Number.parseInt(base) || 0);
  const value =
    base === 'this'
      ? receiver
      : base === 'result'
        ? result
        : base === 'callee'
          ? callee
          : args.at(base === 'last' ? -1 : Number(base));
  return value === undefined ? [] : [value];
}

/** The values that an endpoint such as `0.limit` names, each with where it is written. Braces list alternatives. */
export function optionsAt(call: Operands, endpoint: Endpoint): Field[] {
  return (endpoint.includes('{') ? expand(endpoint) : [endpoint]).flatMap((one) => {
    const [base = '', ...steps] = parseEndpoint(one);
    return steps.reduce(
      (found, step) => found.flatMap(({ value }) => fieldsAt(value, step === '[]' ? ELEMENT : step.slice(1))),
      basesAt(call, base).map((value): Field => ({ value, site: call.site })),
    );
  });
}
