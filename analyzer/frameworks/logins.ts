/** The library calls and middleware that check who the client is. */
import { objectOf } from '../evaluate/collections.js';
import { callsBehind, fieldAt, literalOf, patternsOf, singlesIn } from '../evaluate/constants.js';
import { optionsAt } from '../evaluate/endpoints.js';
import { own } from '../evaluate/fields.js';
import { grant, identityValue, ifGranted } from '../evaluate/identity.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { DECLINED } from '../evaluate/machine.js';
import { ROUTE } from '../evaluate/request.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { type Value, INERT, type LibraryCall } from '../evaluate/values.js';
import { LOGINS, SUPABASE_USER } from '../models/logins.js';
import type { Login } from '../models/row.js';
import { safeRegExp } from '../regex/language.js';
import type { Framework } from './framework.js';

/** Whether a route is among paths that are written as texts, regexes or `{ url }` objects. */
export function isAmong(route: string, paths: readonly Value[]): boolean {
  const plain = (path: string): string => path.replace(/^\/|\/$/g, '').replace(/:\w+/g, ':');
  return singlesIn(paths).some((one) => {
    const written = fieldAt(one, 'url') ?? fieldAt(one, 'path') ?? one;
    const [regex] = patternsOf(written);
    if (regex) return safeRegExp(regex.source, regex.flags, route)?.test(route) ?? true;
    // What cannot be read may be any route.
    const [start = '', wildcard] = (literalOf(written) ?? '*').split(/[*({]/);
    return wildcard === undefined ? plain(start) === plain(route) : plain(route).startsWith(plain(start));
  });
}

const verifying: Hook = (m, { args }) => {
  const callback = args.at(-1);
  if (!isCallable(callback)) return (grant(m), identityValue(m));
  const error = Object.assign(m.unknown(INERT), { type: 'object' });
  return void m.later('later', () => m.call(callback, [ifGranted(null, error), identityValue(m)]));
};

const HOOKS: Record<Login['gives'], Hook | undefined> = {
  'user or throws': (m, call) => (m.request ? verifying(m, call) : DECLINED),
  // Auth.js's `auth` also wraps a handler.
  'user or nothing': (m, { args }) => args.find(isCallable) ?? identityValue(m),
  session: (m) => identityValue(m, 'session'),
  truth: (_, { args }) => (args.some(isCallable) ? DECLINED : ifGranted(true, false)),
  middleware: undefined,
};

function letsStrangersThrough(m: Machine, call: LibraryCall): boolean {
  if (call.api.name === 'unless') {
    const [route, paths] = [m.request && own(m, m.request, ROUTE), fieldAt(call.args[0], 'path')];
    return typeof route !== 'string' || paths === undefined || isAmong(route, [paths]);
  }
  const [endpoint, value] = call.rows.find(({ login }) => login)?.login?.optionalIf ?? [];
  return endpoint !== undefined && optionsAt(call, endpoint).some((option) => option.value !== !value);
}

const gate: Hook = (m, { callee, args }) => {
  if (![...callsBehind(callee)].some((call) => letsStrangersThrough(m, call))) grant(m);
  return m.call(args.at(-1), []);
};

const supabaseUser: Hook = (m) =>
  objectOf(m, { data: objectOf(m, { user: identityValue(m) }), error: ifGranted(null, m.object()) });

export const logins: Framework = () => ({
  hooks: {
    ...Object.fromEntries(
      LOGINS.flatMap(({ api, login }) => {
        const hook = login && HOOKS[login.gives];
        return hook ? [[api, hook]] : [];
      }),
    ),
    'login#Gate:': gate,
    [SUPABASE_USER]: supabaseUser,
  },
});
