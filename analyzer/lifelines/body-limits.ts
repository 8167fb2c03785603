import { expand } from 'brace-expansion';
import bytes from 'bytes';
import type { Folder } from '../fold/folder.js';
import { basesAt, parseEndpoint } from '../link/endpoints.js';
import type { Call, Node, Registration, Site } from '../link/graph.js';
import type { LibraryToken } from '../link/tokens.js';
import type { BodyLimit, Endpoint } from '../models/row.js';
import type { SetLimit } from './lifeline.js';

interface Written {
  value: Node;
  site: Site;
}

/** The values that an endpoint such as `0.limit` names at a call, each with where it is written. */
export function optionsAt(call: Call, endpoint: Endpoint, folder: Folder): Written[] {
  const bases = basesAt(call, parseEndpoint(endpoint)[0] ?? '').map((value) => ({ value, site: call }));
  return follow(bases, endpoint, folder);
}

const follow = (bases: Written[], endpoint: Endpoint, folder: Folder): Written[] =>
  parseEndpoint(endpoint)
    .slice(1)
    .reduce((found, step) => found.flatMap(({ value }) => folder.fields(value, step.slice(1))), bases);

/** The limits set by the call that made a value, or made what it came from; the nearest first. */
export function limitsOf(token: LibraryToken | undefined, folder: Folder): SetLimit[] {
  return [...(token?.ancestry() ?? [])].flatMap(({ call }) => (call ? limitsAt(call, folder) : []));
}

export function limitsAt(call: Call, folder: Folder): SetLimit[] {
  return call.rows.flatMap(({ limit: row }) => {
    const options = row?.option ? optionsAt(call, row.option, folder) : [];
    return row ? settle(row, options, call, folder).map((limit) => ({ ...limit, call })) : [];
  });
}

export function ownLimits({ limit, site }: Registration, folder: Folder): SetLimit[] {
  if (!limit) return [];
  const { row, options: value } = limit;
  const at = (option = ''): Written[] =>
    value ? expand(option).flatMap((one) => follow([{ value, site }], one, folder)) : [];
  const settings = at(row.unparsedIf?.option).flatMap((written) => folder.constants(written.value));
  const isUnparsed = row.unparsedIf?.values.some((one) => settings.includes(one));
  return settle(isUnparsed ? { ...row, format: undefined } : row, at(row.option), site, folder);
}

/** The largest size that is written, or else the default, if there is one. */
function settle(row: BodyLimit, options: Written[], defaultSite: Site, folder: Folder): SetLimit[] {
  const written = options.flatMap(({ value, site }) =>
    folder.constants(value).flatMap((size) => {
      const parsed = typeof size === 'number' ? size : typeof size === 'string' ? bytes.parse(size) : null;
      return parsed ? { row, bytes: parsed < 0 ? Infinity : parsed, site, isDefault: false } : [];
    }),
  );
  if (written.length > 0) return written.sort((a, b) => b.bytes - a.bytes).slice(0, 1);
  return row.bytes === undefined ? [] : [{ row, bytes: row.bytes, site: defaultSite, isDefault: true }];
}

/** The first parser of a format takes the body, and later ones never see it, unless they ask for other types. */
export function inEffect(limits: SetLimit[], folder: Folder): SetLimit[] {
  const taken = new Set<string | undefined>();
  return [...new Set(limits)].filter(({ row: { format, of }, call }) => {
    if (taken.has(of ?? format)) return false;
    if (!call || optionsAt(call, '0.type', folder).length === 0) taken.add(of ?? format);
    return true;
  });
}
