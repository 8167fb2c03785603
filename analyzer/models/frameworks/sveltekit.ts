/** SvelteKit: endpoints, loads, form actions, hooks and remote functions. */
import type { BodyLimit, Row } from '../row.js';
import { requestEvent, wholeBody } from './fetch.js';

/** That of adapter-node, which `BODY_SIZE_LIMIT` replaces. */
export const SVELTEKIT_LIMIT: BodyLimit = { name: "SvelteKit's BODY_SIZE_LIMIT", option: '0', bytes: 512 * 1024 };

export const SUPERFORMS = 'sveltekit-superforms{,/server,/client}:superValidate';
export const REMOTE_FUNCTIONS = '$app/server:{query,command,form}';

export const SVELTEKIT: Row[] = [
  ...requestEvent('sveltekit#Event:'),
  { api: 'sveltekit#Event:locals.{auth,getSession}', identity: 'user' },
  { api: 'sveltekit#Event:{fetch,setHeaders,parent,depends}', flows: [] },
  { api: '$app/server:getRequestEvent', flows: ['sveltekit#Event: -> result'] },
  { api: 'sveltekit#Argument:', input: wholeBody('json') },
  { api: '@sveltejs/kit:{error,redirect}', check: 'throws' },
  { api: '@sveltejs/kit:{json,text,fail}', flows: [] },
  { api: '@sveltejs/kit/hooks:sequence', flows: ['* -> result[]'] },
  { api: 'sveltekit-superforms/adapters:*', flows: ['0 -> result'] },
];
