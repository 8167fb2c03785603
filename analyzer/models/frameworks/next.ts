/** Next.js: the app and pages routers, middleware and server actions. Files marked `use client` are never linked. */
import type { Row } from '../row.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

export const BODY_BYTES = 2 ** 20;
export const NEXT: Row[] = [
  { api: 'next#Request:', is: 'fetch#Request:' },
  { api: 'next#Request:nextUrl', input: RAW_URL },
  {
    api: '{next#Request:nextUrl.searchParams,next#Props:{searchParams,query},next#FixedProps:searchParams}',
    input: QUERY,
  },
  { api: 'next#{Request,Props}:cookies', input: COOKIES },
  { api: 'next#Request:nextUrl.pathname', isFullPath: true },
  { api: 'next#Props:', perRequest: true },
  { api: 'next#Props:params', input: PARAMS },
  { api: 'next#Props:headers', input: HEADERS },
  { api: 'next#Props:resolvedUrl', input: RAW_URL },
  { api: 'next#Props:req', is: 'express#Request:' },
  { api: 'next#Props:res', is: 'express#Response:' },
  {
    api: 'next#Argument:',
    input: { part: 'body', bytes: BODY_BYTES, limitedBy: 'the default limit of a server action' },
  },
  {
    api: '{next-safe-action:createSafeActionClient,zsa:createServerAction{,Procedure},next#Actions:*}',
    returns: 'next#Actions:',
  },
  { api: 'next#Actions:{action,stateAction,handler}', flows: [] },
  { api: 'next/headers:{headers,cookies}', flows: [] },
  { api: 'next/server:NextResponse{,.json,.redirect}', flows: [], answers: true },
  { api: 'next/server:{after,unstable_after}', flows: ['0()'], timing: 'later' },
  { api: 'next/navigation:{notFound,redirect,permanentRedirect,forbidden,unauthorized}', check: 'throws' },
  { api: '{next/cache:unstable_cache,react:{cache,use}}', flows: ['0 -> result'] },
  { api: 'next-connect:{,createRouter}', returns: 'express#Router:' },
];
