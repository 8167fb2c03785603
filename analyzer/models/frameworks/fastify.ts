/** Fastify: routes, hooks, schemas and uploads. */
import type { Registers, Row } from '../row.js';
import { VERBS } from './express.js';
import { COOKIES, HEAD_LIMIT, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

const BODY_BYTES = 2 ** 20;
const HANDLER = { params: ['fastify#Request:', 'fastify#Reply:', 'fastify#Done:'], bindsRouter: true as const };
const EARLY = ['onRequest', 'preParsing', 'preValidation'];
const AFTER = ['preSerialization', 'onSend', 'onResponse', 'onError'];
const CHAINS = ['this -> result'];

const route = (options: string): Registers => ({
  kind: 'route',
  handlers: [`${options}.{${EARLY.join()},preHandler,handler}`],
  beforeValidation: [`${options}.{${EARLY.join()}}`],
  validatesUnless: `${options}.attachValidation`,
  validates: {
    body: `${options}.schema.body`,
    query: `${options}.schema.{querystring,query}`,
    params: `${options}.schema.params`,
    headers: `${options}.schema.headers`,
  },
  limit: { name: "the route's bodyLimit", option: `${options}.bodyLimit`, format: 'json', notOnGet: true },
  replies: true,
  ...HANDLER,
});

const hook = (params: string[], afterValidation?: true): Registers => ({
  afterValidation,
  kind: 'middleware',
  handlers: ['last'],
  first: true,
  bindsRouter: true,
  params,
});

export const FASTIFY: Row[] = [
  {
    api: 'fastify:{,fastify}',
    returns: 'fastify#Instance:',
    limit: { name: "Fastify's bodyLimit", option: '0.bodyLimit', bytes: BODY_BYTES, format: 'json', notOnGet: true },
  },
  {
    api: 'fastify:{,fastify}',
    limit: { name: 'maxParamLength', option: '0{,.routerOptions}.maxParamLength', bytes: 100, of: 'params' },
  },
  { api: 'fastify:{,fastify}', limit: { ...HEAD_LIMIT, option: '0.{http,https}.maxHeaderSize' } },
  { api: 'fastify:FastifyInstance', returns: 'fastify#Instance:' },
  { api: 'fastify#Instance:server', is: 'http#Server:' },
  {
    api: `fastify#Instance:${VERBS}`,
    flows: CHAINS,
    registers: { ...route('1'), path: '0', handlers: [...route('1').handlers, 'last'] },
  },
  {
    api: 'fastify#Instance:route',
    flows: CHAINS,
    registers: { ...route('0'), each: '0', method: '0.method', path: '0.{url,path}' },
  },
  ...EARLY.map((event) => ({ api: 'fastify#Instance:addHook', event, registers: hook(HANDLER.params) })),
  { api: 'fastify#Instance:addHook', event: 'preHandler', registers: hook(HANDLER.params, true) },
  ...AFTER.map((event) => ({ api: 'fastify#Instance:addHook', event, registers: hook(HANDLER.params.slice(0, 2)) })),

  { api: 'fastify#Instance:setErrorHandler', registers: hook(['', 'fastify#Request:', 'fastify#Reply:']) },
  {
    api: 'fastify#Instance:setNotFoundHandler',
    registers: { kind: 'route', method: 'ALL', handlers: ['last'], params: HANDLER.params },
  },
  {
    api: 'fastify#Instance:{register,addHook,decorate,decorateRequest,decorateReply,withTypeProvider,addSchema,setErrorHandler,setValidatorCompiler,setSerializerCompiler}',
    flows: CHAINS,
  },
  { api: 'fastify#Instance:{after,ready,listen}', flows: [...CHAINS, 'last()'], timing: 'later' },
  { api: 'fastify-plugin:{,fastifyPlugin}', returns: 'fastify#SharedPlugin:' },
  { api: '{@fastify/autoload,fastify-autoload}:{,fastifyAutoload}' },
  { api: 'fastify#Instance:auth', flows: ['0 -> result'] },

  { api: 'fastify#{Request,Reply}:', perRequest: true },
  { api: 'fastify#Done:', perRequest: true, flows: [], continues: true },
  { api: 'fastify#Request:{url,originalUrl}', input: RAW_URL },
  { api: 'fastify#Request:query', input: QUERY },
  { api: 'fastify#Request:params', input: PARAMS },
  { api: 'fastify#Request:{headers,host,hostname}', input: HEADERS },
  { api: 'fastify#Request:cookies', input: COOKIES },
  {
    api: '{fastify#Request:{body,rawBody},fastify#Body:}',
    input: { part: 'body', bytes: BODY_BYTES, limitedBy: "the default of Fastify's bodyLimit", notOnGet: true },
  },
  { api: '{@fastify/multipart,fastify-multipart}:{,fastifyMultipart}' },
  { api: 'fastify#Request:$part', is: 'fastify#Part:' },
  { api: 'fastify#Request:file', flows: ['this.$part -> result'] },
  { api: 'fastify#Request:{files,parts}', flows: ['this.$part -> result[]'] },
  { api: 'fastify#Part:', perRequest: true },
  { api: 'fastify#Part:filename', is: 'upload#File:originalname' },
  {
    api: 'fastify#Part:{$contents,value}',
    input: {
      part: 'upload',
      bytes: BODY_BYTES,
      limitedBy: 'the default limit of @fastify/multipart',
      format: 'multipart',
    },
  },
  { api: 'fastify#Part:toBuffer', flows: ['this.$contents -> result'] },
  { api: 'fastify#Request:method', ambient: 'method' },
  { api: 'fastify#{Request,Reply}:server', ambient: 'router' },
  { api: 'fastify#Reply:send', serialises: '0' },
  { api: 'fastify#Request:raw', is: 'http#Request:' },
  { api: 'fastify#Reply:request', is: 'fastify#Request:' },
  { api: 'fastify#Reply:{code,status,header,headers,type,setCookie}', flows: CHAINS },
  {
    api: 'fastify#Reply:{send,redirect,sendFile,badRequest,forbidden,unauthorized,notFound}',
    flows: CHAINS,
    answers: true,
  },
];
