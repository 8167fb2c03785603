/** hapi's plugins, authentication and server methods. */
import { objectOf } from '../evaluate/collections.js';
import { fieldAt, libraryValue, literalOf, singlesIn } from '../evaluate/constants.js';
import { define, get, set } from '../evaluate/fields.js';
import { grant, accessByRoles } from '../evaluate/identity.js';
import type { Machine } from '../evaluate/machine.js';
import { add, mount, newRouter, pathsIn, type Registration } from '../evaluate/registrations.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { membersOf, Obj, truthOf, Unknown } from '../evaluate/values.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { HAPI_HANDLER } from '../models/frameworks/hapi.js';
import type { ApiPath } from '../models/row.js';
import type { Access } from '../result.js';
import { holdersOf, stepAt, usesAny } from './framework.js';
import type { Framework } from './framework.js';

const SERVER = 'hapi#Server:';
const PACKAGES = /^(?:@hapi\/|hapi$|glue$)/;

/** What each scheme hands to a strategy's `validate`. */
const VALIDATE_PARAMS: Record<string, ApiPath[]> = {
  basic: ['hapi#Request:', 'hapi#Credential:', 'hapi#Credential:'],
  'bearer-access-token': ['hapi#Request:', 'hapi#Credential:'],
  cookie: ['hapi#Request:'],
  jwt: ['', 'hapi#Request:'],
};

export const hapi: Framework = (m) => {
  const plugins = holdersOf(m, 'register');
  const gated = new Set<Registration>();
  let usual: Value;
  return {
    assemble() {
      for (const route of m.seen.registrations) {
        if (route.framework !== 'hapi' || !route.options || gated.has(route)) continue;
        gated.add(route);
        const own = fieldAt(fieldAt(route.options, 'options') ?? fieldAt(route.options, 'config'), 'auth');
        const access = accessFor(own, usual);
        if (access) route.items.unshift(stepAt(m, route.site, () => void grant(m, access)));
      }
    },

    hooks: {
      [`${SERVER}auth.default`]: (_, { args }) => void ([usual] = args),
      [`${SERVER}register`]: (_, call) => {
        const server = libraryValue(call.receiver);
        if (server) install(m, call.args[0], scopeIn(m, server, call, call.args[1]), call, undefined);
        return undefined;
      },
      [`${SERVER}auth.{scheme,strategy}`]: (_, { site, api, receiver, args: [, scheme, options] }) => {
        const router = libraryValue(receiver)?.parent;
        const isScheme = api.name === 'scheme';
        const item = isScheme
          ? fieldAt(
              m.attempt(() => m.call(scheme, [router, m.unknown()])),
              'authenticate',
            )
          : fieldAt(options, 'validate');
        const params = isScheme ? HAPI_HANDLER.params : (VALIDATE_PARAMS[literalOf(scheme) ?? ''] ?? []);
        return void (
          item && add(m, { site, framework: 'hapi', kind: 'middleware', first: true, router, items: [item], params })
        );
      },
      [`${SERVER}method`]: (_, { receiver, args: [name, method] }) => {
        const server = rootOf(libraryValue(receiver));
        const described = singlesIn([name]).map((one) => (one instanceof Obj ? one : objectOf(m, { name, method })));
        if (server && fieldAt(server, 'methods') === undefined) define(m, server, 'methods', m.object());
        for (const one of described)
          set(m, get(m, server, 'methods'), literalOf(fieldAt(one, 'name')) ?? '', fieldAt(one, 'method'));
        return undefined;
      },
    },
    // Glue and its like load plugins from a manifest.
    argumentsFor(closure) {
      const isPlugin =
        closure.code?.ir.params[0] === 'server' &&
        [...plugins].some((plugin) => fieldAt(plugin, 'register') === closure);
      return isPlugin && usesAny(m, PACKAGES) ? () => [newRouter(m, SERVER), m.unknown()] : undefined;
    },
    // Routes that are made from an OpenAPI document find their handlers by name.
    adoptHandler(closure) {
      const { params = [], name } = closure.code?.ir ?? {};
      if (!/(?:^|,)req(?:uest)?,h$/.test(params.join()) || name === 'failAction' || !usesAny(m, PACKAGES)) return;
      add(m, {
        site: closure.site,
        framework: 'hapi',
        kind: 'route',
        items: [closure],
        params: [...params.slice(2).map(() => ''), ...HAPI_HANDLER.params],
      });
    },
  };
};

/** What a route's `auth` setting asks for, over the server's default. */
function accessFor(own: Value, usual: Value): Access | undefined {
  const setting = (key: string): Value =>
    fieldAt(own, key) ?? (typeof own === 'string' ? undefined : fieldAt(usual, key));
  if (!truthOf(own ?? usual) || (setting('mode') ?? 'required') !== 'required') return undefined;
  return accessByRoles(singlesIn([setting('scope') ?? fieldAt(setting('access'), 'scope')]));
}

const rootOf = (server: Unknown | undefined): Unknown | undefined =>
  server?.real instanceof Unknown ? rootOf(server.real) : server;

function scopeIn(m: Machine, server: Unknown, call: LibraryCall, settings: Value): Unknown {
  const prefixes = pathsIn([fieldAt(fieldAt(settings, 'routes'), 'prefix')]);
  if (prefixes.length === 0) return server;
  const scope = Object.assign(newRouter(m, SERVER), { real: server, call });
  mount(m, scope, server, prefixes);
  return scope;
}

/** A plugin is `{ register }`, perhaps inside `{ plugin, options, routes }`, or a module that exports it. */
function install(m: Machine, plugins: Value, server: Unknown, call: LibraryCall, options: Value): void {
  for (const one of singlesIn([plugins])) {
    const [register, given] = [fieldAt(one, 'register'), options ?? fieldAt(one, 'options')];
    const inner = fieldAt(one, 'plugin') ?? fieldAt(one, 'default');
    if (isCallable(register)) m.attempt(() => m.call(register, [server, given ?? m.object(), m.unknown()], one));
    else if (inner && !membersOf(inner).includes(one)) install(m, inner, scopeIn(m, server, call, one), call, given);
  }
}
