/** The `Request` and `Response` of the fetch standard, which Next.js, Hono and Yoga hand to their handlers. */
import type { ApiPath, Input, Row } from '../row.js';
import { COOKIES, HEADERS, PARAMS, QUERY, RAW_BODY, RAW_URL } from './http.js';

export const ANY_SIZE = 'nothing: the framework reads a body of any size';

/** Whether it is a body that the framework has read whole, and that nothing limits. */
export const isWithoutLimit = ({ limitedBy }: Pick<Input, 'limitedBy'>): boolean => limitedBy === ANY_SIZE;

export const wholeBody = (format: Input['format']): Input => ({
  part: 'body',
  bytes: Infinity,
  limitedBy: ANY_SIZE,
  format,
  notOnGet: true,
});

/** A field whose name starts with `$` is not in the library: it stands for what a method reads from the client. */
export const bodyReaders = (request: ApiPath): Row[] => [
  { api: `${request}$json`, input: wholeBody('json') },
  { api: `${request}$text`, input: wholeBody('text') },
  { api: `${request}$form`, input: wholeBody('form') },
  { api: `${request}json`, flows: ['this.$json -> result'] },
  { api: `${request}{text,arrayBuffer,bytes,blob}`, flows: ['this.$text -> result'] },
  { api: `${request}{formData,parseBody}`, flows: ['this.$form -> result'] },
];

export const FETCH_API: Row[] = [
  { api: 'fetch#Request:', perRequest: true },
  { api: 'fetch#Request:method', ambient: 'method' },
  { api: 'fetch#Request:url', input: RAW_URL },
  { api: 'fetch#Request:headers', input: HEADERS },
  { api: 'fetch#Request:body.[]', input: RAW_BODY },
  { api: 'fetch#Request:body.getReader', flows: ['this[] -> result[].value'] },
  { api: 'fetch#Request:clone', flows: ['this -> result'] },
  ...bodyReaders('fetch#Request:'),
  { api: 'fetch#Next:', perRequest: true, flows: [], continues: true },
  // A file in a form is part of the body.
  { api: '*:{text,arrayBuffer}', flows: ['this ~> result'] },
  { api: 'global:Response{,.json,.redirect}', flows: [], answers: true },
];

/** What a framework hands its handlers: an object with the `request`, its parsed `url`, its `params` and its `cookies`. */
export const requestEvent = (type: ApiPath): Row[] => [
  { api: type, perRequest: true },
  { api: `${type}request`, is: 'fetch#Request:' },
  { api: `${type}url`, input: RAW_URL },
  { api: `${type}url.pathname`, isFullPath: true },
  { api: `${type}url.searchParams`, input: QUERY },
  { api: `${type}params`, input: PARAMS },
  { api: `${type}cookies`, input: COOKIES },
];
