/** AdonisJS 5 and 6. */
import type { BodyLimit, Row } from '../row.js';
import { HTTP_VERBS } from './express.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_URL } from './http.js';

export const ADONIS_CONTEXT = 'adonis#Context:';
const REQUEST = `${ADONIS_CONTEXT}request.`;
const BODY_BYTES = 2 ** 20;

/** Those of `config/bodyparser.ts`. */
export const BODY_LIMITS: BodyLimit[] = [
  { name: "AdonisJS's JSON parser", option: '0.json.limit', bytes: BODY_BYTES, format: 'json', notOnGet: true },
  { name: "AdonisJS's form parser", option: '0.form.limit', bytes: BODY_BYTES, format: 'form' },
  {
    name: "AdonisJS's multipart parser",
    option: '0.multipart.limit',
    bytes: 20 * 2 ** 20,
    format: 'multipart',
    of: 'files',
  },
];

export const ADONIS: Row[] = [
  { api: '{@adonisjs/core/services/{router,server},@ioc/Adonis/Core/{Route,Server}}:', is: 'adonis#Router:' },
  {
    api: `adonis#Router:{${HTTP_VERBS.join()},any,route,on,group,resource,shallowResource}`,
    returns: 'adonis#Route:',
    serves: true,
  },
  { api: 'adonis#Route:*', flows: ['this -> result'] },
  { api: '@adonisjs/core/bodyparser:defineConfig', flows: ['0 -> result'] },
  { api: ADONIS_CONTEXT, perRequest: true },
  { api: `{${ADONIS_CONTEXT}params,${REQUEST}$params}`, input: PARAMS },
  { api: `${REQUEST}$query`, input: QUERY },
  { api: `${REQUEST}$headers`, input: HEADERS },
  { api: `${REQUEST}$cookies`, input: COOKIES },
  { api: `${REQUEST}$url`, input: RAW_URL },
  {
    api: `${REQUEST}$body`,
    input: { part: 'body', bytes: BODY_BYTES, limitedBy: "the default of AdonisJS's parser", notOnGet: true },
  },
  { api: `${REQUEST}request`, is: 'http#Request:' },
  { api: `${REQUEST}{body,raw}`, flows: ['this.$body -> result'] },
  { api: `${REQUEST}qs`, flows: ['this.$query -> result'] },
  { api: `${REQUEST}{all,only,except,original}`, flows: ['this.$body -> result', 'this.$query -> result'] },
  { api: `${REQUEST}input`, flows: ['this.$body[0.] -> result', 'this.$query[0.] -> result'] },
  { api: `${REQUEST}{param,params}`, flows: ['this.$params[0] -> result'] },
  { api: `${REQUEST}{header,headers}`, flows: ['this.$headers[0] -> result'] },
  { api: `${REQUEST}plainCookie`, flows: ['this.$cookies[0] -> result'] },
  { api: `${REQUEST}{url,completeUrl}`, flows: ['this.$url -> result'] },
  { api: `${REQUEST}$file`, is: 'upload#File:' },
  { api: `${REQUEST}file`, flows: ['this.$file -> result'] },
  { api: 'upload#File:clientName', is: 'upload#File:originalname' },
  { api: 'upload#File:tmpPath', is: 'upload#File:path' },
  { api: `${ADONIS_CONTEXT}response.abort`, check: 'throws' },
  { api: `${ADONIS_CONTEXT}response.*`, flows: ['this -> result'], answers: true },
];
