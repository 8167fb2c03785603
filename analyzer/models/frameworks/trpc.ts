import type { Row } from '../row.js';
import { ANY_SIZE } from './fetch.js';
/** tRPC: procedures, named by the routers that hold them, with their middleware and context. */
import { QUERY } from './http.js';

export const ADAPTERS =
  '{@trpc/server/adapters/{express:createExpressMiddleware,standalone:{createHTTPServer,createHTTPHandler},' +
  'next:createNextApiHandler,fetch:fetchRequestHandler},@hono/trpc-server:trpcServer,trpc-sveltekit:createTRPCHandle,trpc-svelte-query/server:createTRPCSvelteServer}';

export const TRPC: Row[] = [
  { api: '@trpc/server:initTRPC.{context,meta}', flows: ['this -> result'] },
  { api: '@trpc/server:initTRPC.create', returns: 'trpc#Root:' },
  { api: 'trpc#Root:procedure', is: 'trpc#Builder:' },
  { api: 'trpc#Root:middleware', flows: ['0 -> result'] },
  { api: 'trpc#Root:router', flows: ['0 -> result'] },
  { api: 'trpc#Root:mergeRouters', flows: ['* -> result...'] },
  { api: 'trpc#Builder:{input,output,meta,use,concat,unstable_concat}', returns: 'trpc#Builder:' },
  { api: 'trpc#Builder:{query,mutation,subscription}', returns: 'trpc#Procedure:' },
  { api: ADAPTERS, flows: [] },
  // A query's input travels in the URL.
  { api: 'trpc#Query:', input: QUERY },
  {
    api: 'trpc#Mutation:',
    input: { part: 'body', bytes: Infinity, limitedBy: ANY_SIZE, format: 'json' },
  },
  { api: 'trpc#Incoming:', perRequest: true },
  { api: 'trpc#Incoming:req', is: 'express#Request:' },
];
