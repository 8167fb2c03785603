/**
 * GraphQL resolvers. Servers take them through so many merging and loading helpers that they are found by their shape:
 * a map with `Query` or `Mutation`, a field with `resolve`, or a root value.
 */
import type { ApiPath, BodyLimit, Row } from '../row.js';

export const APOLLO = '{@apollo/server,apollo-server{,-express,-koa,-fastify,-hapi,-micro,-lambda}}:ApolloServer';
export const YOGA = '{graphql-yoga,@graphql-yoga/node}:{createYoga,createServer,GraphQLServer}';
export const HANDLERS =
  '{express-graphql:{,graphqlHTTP},koa-graphql:{,graphqlHTTP},graphql-http/lib/use/{express,http,koa,fastify,fetch}:createHandler}';
export const STANDALONE = '@apollo/server/standalone:startStandaloneServer';
export const MOUNTS =
  '{@apollo/server/express4,@as-integrations/express{4,5},@as-integrations/koa}:{expressMiddleware,koaMiddleware}';

export const SERVER_LIMITS: [ApiPath, BodyLimit][] = [
  [STANDALONE, { name: 'startStandaloneServer()', bytes: 50 * 2 ** 20 }],
  [YOGA, { name: 'Yoga', option: '0.maxRequestBodySize', bytes: 25e6 }],
];

export const GRAPHQL: Row[] = [
  { api: `{${APOLLO},${YOGA},${HANDLERS},${STANDALONE}}`, flows: [], serves: true },
  { api: 'graphql:GraphQL{Object,Interface}Type', flows: ['0.fields()'] },
  { api: MOUNTS, flows: ['0 -> result'] },
  { api: 'graphql#Server:getMiddleware', flows: ['this -> result'] },
  { api: 'graphql#Server:{start,listen,applyMiddleware}', flows: [] },
  { api: '{graphql-subscriptions,apollo-server}:withFilter', flows: ['0 -> result'] },
  { api: 'graphql-resolvers:combineResolvers', flows: ['* -> result'] },
  {
    api: 'graphql#Arguments:',
    input: { part: 'body', bytes: 100 * 1024, limitedBy: 'the usual default of a body parser', format: 'json' },
  },
  { api: 'graphql#Incoming:', perRequest: true },
  { api: 'graphql#Incoming:req', is: 'express#Request:' },
  { api: 'graphql#Incoming:request', is: 'fetch#Request:' },
  { api: 'graphql#Incoming:ctx', is: 'koa#Context:' },
];
