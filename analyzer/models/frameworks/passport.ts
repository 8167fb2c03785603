/** Passport: a strategy's verify callback runs on the routes that authenticate with it. */
import { Folder } from '../../fold/folder.js';
import type { Call, Node } from '../../link/graph.js';
import { ForeignToken, LibraryToken } from '../../link/tokens.js';
import type { Framework } from '../index.js';
import { Attachments } from './attachments.js';
import type { Arguments } from './attachments.js';

const AUTHORIZATION = ['headers', 'authorization'];

/** The name that a strategy goes by, and what it takes from the request. Others get their user from a provider. */
const STRATEGIES: Record<string, { name: string; reads: (option: (name: string) => string | undefined) => Arguments }> =
  {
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
    'passport-jwt': { name: 'jwt', reads: () => [] },
    'passport-custom': { name: 'custom', reads: () => [[]] },
  };

export const passport: Framework = {
  rows: [
    { api: 'koa-passport:', is: 'passport:' },
    { api: 'passport:{Passport,Authenticator}', returns: 'passport:' },
    { api: 'passport:use', flows: ['this -> result'] },
    { api: 'passport:{serializeUser,deserializeUser}', flows: [] },
    { api: 'passport:{authenticate,authorize,session}', returns: 'passport#Middleware:' },
    { api: 'passport:{authenticate,authorize}', flows: ['last()'], timing: 'later' },
    { api: 'passport#Middleware:', flows: ['2()'], timing: 'later' },
    { api: `{${Object.keys(STRATEGIES).join()}}:{,*}`, returns: 'passport#Strategy:' },
  ],

  discover(linker) {
    const uses = new Set<Call>();
    const deserialisers = new Set<Call>();
    linker.calls.watch('passport:use', (call) => uses.add(call));
    linker.calls.watch('passport:deserializeUser', (call) => deserialisers.add(call));

    return new Attachments(linker, 'passport#Middleware', ({ call: asking }, attach) => {
      const folder = new Folder();
      if (asking?.name === 'session')
        for (const { args } of deserialisers) for (const arg of args) attach(arg, () => []);
      const asked = asking?.name === 'session' ? [] : folder.constants(asking?.args[0]).flat();
      for (const { args } of uses) {
        const strategy = args.at(-1);
        // A strategy of the program's own has a `name`, and gets the request in `authenticate`.
        const ownNames = folder.texts(args.length > 1 ? args[0] : folder.fields(strategy, 'name')[0]?.value);
        if (ownNames.some((name) => asked.includes(name)))
          for (const { value } of folder.fields(strategy, 'authenticate')) attach(value, () => [[]]);
        const making = makerOf(strategy);
        const verify = making?.args.at(-1);
        if (!making || !verify) continue;
        const library = libraryOf(making);
        const names = args.length > 1 ? folder.texts(args[0]) : [STRATEGIES[library]?.name ?? usualName(library)];
        if (!names.some((name) => asked.includes(name))) continue;
        const option = (name: string): unknown => folder.constants(folder.fields(making.args[0], name)[0]?.value)[0];
        const text = (name: string): string | undefined => [option(name)].find((value) => typeof value === 'string');
        const reads = STRATEGIES[library]?.reads(text) ?? [];
        attach(verify, () => (option('passReqToCallback') === true ? [[], ...reads] : reads));
      }
    }).step;
  },
};

/** The `new` that made a strategy. Of a package that has no rows, only one written in place or in a variable is seen. */
const makerOf = (strategy: Node | undefined): Call | undefined =>
  strategy?.tokens.find((token) => token instanceof LibraryToken)?.call ?? strategy?.call;

function libraryOf({ callee, apis }: Call): string {
  return apis[0]?.library ?? callee.tokens.find((token) => token instanceof ForeignToken)?.specifier ?? '';
}

/** `passport-google-oauth20` is `google`, and `passport-github2` is `github`. */
const usualName = (library: string): string => /passport-([a-z]+)/.exec(library)?.[1] ?? '';
