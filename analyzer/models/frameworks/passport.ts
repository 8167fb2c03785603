import type { Row } from '../row.js';
/** Passport: a strategy's verify callback runs on the routes that authenticate with it. */

const STRATEGIES = 'passport-{local,http,http-bearer,headerapikey,oauth2-client-password,jwt,custom}';

export const PASSPORT: Row[] = [
  { api: 'koa-passport:', is: 'passport:' },
  { api: 'passport:{Passport,Authenticator}', returns: 'passport:' },
  { api: 'passport:use', flows: ['this -> result'] },
  { api: 'passport:{serializeUser,deserializeUser}', flows: [] },
  { api: 'passport:{authenticate,authorize,session}', returns: 'passport#Middleware:' },
  { api: 'passport#Middleware:', flows: ['2()'], timing: 'later' },
  { api: `${STRATEGIES}:{,*}`, returns: 'passport#Strategy:' },
];
