/** The limits on bodies and messages, as the program sets them. */
import bytes from 'bytes';
import type { BodyLimit } from '../models/row.js';
import type { Site } from '../project/site.js';
import { callsBehind } from './constants.js';
import { optionsAt } from './endpoints.js';
import type { Machine } from './machine.js';
import { membersOf, truthOf } from './values.js';
import type { Call, LibraryCall, Value } from './values.js';

/** A limit as it is set at one call. */
export interface SetLimit {
  row: BodyLimit;
  /** The call that makes the parser or the server, if one does. */
  call?: LibraryCall;
  bytes: number;
  /** Where the number is written; the call, if it is left at its default. */
  site: Site;
  isDefault: boolean;
}

/** The limits set by the call that made a value, or made what it came from; the nearest first. */
export const limitsOf = (value: Value): SetLimit[] => [...callsBehind(value)].flatMap(limitsAt);

export const limitsAt = (call: LibraryCall): SetLimit[] =>
  call.rows.flatMap(({ limit }) => (limit ? limitAt(limit, call).map((set) => ({ ...set, call })) : []));

/** The largest size that is written, or else the default, if there is one. */
export function limitAt(given: BodyLimit, call: Pick<Call, 'site' | 'args' | 'receiver'>): SetLimit[] {
  if (given.onlyIf && optionsAt(call, given.onlyIf).every(({ value }) => truthOf(value) === false)) return [];
  const settings = given.unparsedIf
    ? optionsAt(call, given.unparsedIf.option).flatMap(({ value }) => membersOf(value))
    : [];
  const row = given.unparsedIf?.values.some((one) => settings.includes(one)) ? { ...given, format: undefined } : given;
  const written = (row.option ? optionsAt(call, row.option) : []).flatMap(({ value, site = call.site }) =>
    membersOf(value).flatMap((size) => {
      const parsed = typeof size === 'number' ? size : typeof size === 'string' ? bytes.parse(size) : null;
      return parsed ? { row, bytes: parsed < 0 ? Infinity : parsed, site, isDefault: false } : [];
    }),
  );
  if (written.length > 0) return written.sort((a, b) => b.bytes - a.bytes).slice(0, 1);
  return row.bytes === undefined ? [] : [{ row, bytes: row.bytes, site: call.site, isDefault: true }];
}

/** The limits that a package's servers put on the URL and headers. */
export const headLimitsIn = ({ seen }: Machine): SetLimit[] =>
  seen.registrations
    .flatMap(({ router, call }) => [...limitsOf(router), ...(call ? limitsAt(call) : [])])
    .filter(({ row }) => row.of === 'head');
