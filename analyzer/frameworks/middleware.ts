/** Library middleware that calls functions of the program's: Passport's strategies, and multer's options. */
import { join } from '../evaluate/choices.js';
import { callsBehind, fieldAt, libraryValue, literalOf, singlesIn } from '../evaluate/constants.js';
import { get, getPath, set } from '../evaluate/fields.js';
import { identityValue, ifGranted, grant } from '../evaluate/identity.js';
import { DECLINED } from '../evaluate/machine.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { isCallable } from '../evaluate/unknown-calls.js';
import { isNullish, Obj, Unknown } from '../evaluate/values.js';
import type { Single, Value } from '../evaluate/values.js';
import type { Framework } from './framework.js';

type Option = (name: string) => string | undefined;

const AUTHORIZATION = ['headers', 'authorization'];

/** The name that a strategy goes by, and what it takes from the request. Others get their user from a provider. */
const STRATEGIES: Record<string, { name: string; reads: (option: Option) => string[][] }> = {
  'passport-local': {
    name: 'local',
    reads: (option) => [
      ['body', option('usernameField') ?? 'username'],
      ['body', option('passwordField') ?? 'password'],
    ],
  },
  'passport-http': { name: 'basic', reads: () => [AUTHORIZATION, AUTHORIZATION] },
  'passport-http-bearer': { name: 'bearer', reads: () => [AUTHORIZATION] },
  'passport-headerapikey': { name: 'headerapikey', reads: () => [AUTHORIZATION] },
  'passport-oauth2-client-password': {
    name: 'oauth2-client-password',
    reads: () => [
      ['body', 'client_id'],
      ['body', 'client_secret'],
    ],
  },
  'passport-custom': { name: 'custom', reads: () => [[]] },
};

export const packageOf = (value: Value): string =>
  value instanceof Unknown ? (value.origin.specifier ?? value.api?.library ?? '') : '';

/** `passport-google-oauth20` is `google`, and `passport-github2` is `github`. */
export const strategyNameOf = (library: string): string =>
  STRATEGIES[library]?.name ?? /passport-([a-z]+)/.exec(library)?.[1] ?? '';

/** What a strategy of that package gives its verify callback. */
export function credentialsFor(m: Machine, library: string, options: Value, request: Value): Value[] {
  const reads = STRATEGIES[library]?.reads((name) => literalOf(fieldAt(options, name))) ?? [];
  return [...(fieldAt(options, 'passReqToCallback') === true ? [[]] : []), ...reads].map((fields) =>
    getPath(m, request, fields),
  );
}

function authenticate(m: Machine, strategy: Value, request: Value): void {
  // A strategy of the program's own gets the request in `authenticate`.
  if (strategy instanceof Obj)
    return void m.maybe(() => m.callMethod(strategy, 'authenticate', [request, m.unknown()]));
  const given = libraryValue(strategy)?.call?.args ?? [];
  const verify = given.at(-1) ?? (strategy instanceof Unknown ? strategy.real : undefined);
  const args = credentialsFor(m, packageOf(strategy), given[0], request);
  const count = verify instanceof Obj ? (verify.code?.ir.params.length ?? 0) : 0;
  const done = m.native(
    (_, { args: [, user] }) => void (isNullish(user) || user === false || set(m, request, 'user', user)),
  );
  if (isCallable(verify))
    m.maybe(() =>
      m.call(verify, [...args, ...Array.from({ length: count - args.length - 1 }, () => identityValue(m)), done]),
    );
}

/** Passport takes the first strategy that succeeds, and these two let anyone through. */
export const turnsStrangersAway = (strategies: readonly Single[]): boolean =>
  !strategies.some((name) => name === 'anonymous' || name === 'session');

export const passport: Framework = (m) => {
  const strategies: { name: string | undefined; strategy: Value }[] = [];
  const deserialisers: Value[] = [];
  const run: Hook = (_, { callee, args: [request] }) => {
    const { name, args = [] } = libraryValue(callee)?.call ?? {};
    const asked = singlesIn(args.slice(0, 1));
    if (name === 'session')
      for (const callback of deserialisers) m.maybe(() => m.call(callback, [m.unknown(), m.unknown()]));
    else for (const { name, strategy } of strategies) if (asked.includes(name)) authenticate(m, strategy, request);
    if (isCallable(args.at(-1))) {
      const user = join(m.heap, [get(m, request, 'user'), false], ifGranted(true, false).guards);
      return void m.attempt(() => m.call(args.at(-1), [null, user, m.unknown()]));
    }
    if (name !== 'session' && turnsStrangersAway(asked)) grant(m);
    return DECLINED;
  };
  return {
    hooks: {
      'passport:use': (_, { args }) => {
        const strategy = args.at(-1);
        const name =
          literalOf(args.length > 1 ? args[0] : fieldAt(strategy, 'name')) ?? strategyNameOf(packageOf(strategy));
        if (!m.request) strategies.push({ name, strategy });
        return DECLINED;
      },
      'passport:deserializeUser': (_, { args }) => void deserialisers.push(...args),
      'passport#Middleware:': run,
    },
  };
};

const upload: Hook = (m, { callee, args: [request] }) => {
  const options = [...callsBehind(callee)].find(({ rows }) => rows.some(({ limit }) => limit?.of))?.args[0];
  for (const path of [['fileFilter'], ['storage', 'destination'], ['storage', 'filename']]) {
    const callback = path.reduce(fieldAt, options);
    if (isCallable(callback)) m.maybe(() => m.call(callback, [request, get(m, request, 'file'), m.unknown()]));
  }
  return DECLINED;
};

export const multer: Framework = () => ({ hooks: { 'multer#Middleware:': upload } });
