import bytes from 'bytes';
import type { Folder } from '../fold/folder.js';
import { basesAt, parseEndpoint } from '../link/endpoints.js';
import type { Call, Node, Site } from '../link/graph.js';
import type { LibraryToken } from '../link/tokens.js';
import type { Endpoint } from '../models/row.js';
import type { SetLimit } from './lifeline.js';

/** The values that an endpoint such as `0.limit` names at a call, each with where it is written. */
export function optionsAt(call: Call, endpoint: Endpoint, folder: Folder): { value: Node; site: Site }[] {
  const [base = '', ...steps] = parseEndpoint(endpoint);
  return steps.reduce(
    (found: { value: Node; site: Site }[], step) => found.flatMap(({ value }) => folder.fields(value, step.slice(1))),
    basesAt(call, base).map((value) => ({ value, site: call })),
  );
}

/** The limits set by the call that made a value, or made what it came from; the nearest first. */
export function limitsOf(token: LibraryToken | undefined, folder: Folder): SetLimit[] {
  return [...(token?.ancestry() ?? [])].flatMap(({ call }) => (call ? limitsAt(call, folder) : []));
}

export function limitsAt(call: Call, folder: Folder): SetLimit[] {
  return call.rows.flatMap(({ limit: row }) => {
    if (!row) return [];
    const written = (row.option ? optionsAt(call, row.option, folder) : []).flatMap(({ value, site }) =>
      folder.constants(value).flatMap((size) => {
        const parsed = typeof size === 'number' ? size : typeof size === 'string' ? bytes.parse(size) : null;
        return parsed ? { row, call, bytes: parsed, site, isDefault: false } : [];
      }),
    );
    return written.sort((a, b) => b.bytes - a.bytes)[0] ?? { row, call, bytes: row.bytes, site: call, isDefault: true };
  });
}

/** The first parser of a format takes the body, and later ones never see it, unless they ask for other types. */
export function inEffect(limits: SetLimit[], folder: Folder): SetLimit[] {
  const taken = new Set<string | undefined>();
  return [...new Set(limits)].filter(({ row: { format }, call }) => {
    if (taken.has(format)) return false;
    if (optionsAt(call, '0.type', folder).length === 0) taken.add(format);
    return true;
  });
}
