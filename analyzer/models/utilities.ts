/** Small libraries that servers pass their input through. */
import { ARCHIVES } from './archives.js';
import { COLLECTION_LIBRARIES } from './lodash.js';
import { LISTEN } from './node.js';
import type { Row } from './row.js';

const FILES: Row[] = [
  { api: '{fs-extra:,fs-extra/esm:,mz/fs:,mz:fs}', is: 'fs:' },
  ...['', 'Sync'].flatMap((sync) => [
    { api: `{fs-extra:{readJson,readJSON},jsonfile:readFile}${sync}`, is: `fs:readFile${sync}` },
    { api: `{fs-extra:{outputFile,{write,output}{Json,JSON}},jsonfile:writeFile}${sync}`, is: `fs:writeFile${sync}` },
    { api: `fs-extra:copy${sync}`, is: `fs:copyFile${sync}` },
    { api: `fs-extra:move${sync}`, is: `fs:rename${sync}` },
    { api: `fs-extra:{remove,emptyDir}${sync}`, is: `fs:rm${sync}` },
    { api: `fs-extra:{ensureDir,ensureFile,mkdirs,mkdirp}${sync}`, is: `fs:mkdir${sync}` },
    { api: `fs-extra:pathExists${sync}`, is: `fs:exists${sync}` },
  ]),
  { api: '{is-path-inside:,path-is-inside:}', check: 'isInside' },
  { api: '{resolve-path:,send:}', flows: [] },
  { api: '{sanitize-filename:,filenamify:}', flows: ['0 ~> result'], effect: 'safeFileName' },
  { api: '{mime,mime-types}:{getType,getExtension,lookup,extension,charset}', flows: [] },
];

const TEXT: Row[] = [
  {
    api: '{escape-string-regexp:,escape-regexp:,regexp.escape:,regex-escape:}',
    flows: ['0 ~> result'],
    effect: 'escaped',
  },
  { api: '{slugify:,slug:,@sindresorhus/slugify:,limax:,speakingurl:}', flows: ['0 ~> result'], effect: 'escaped' },
  {
    api: '{escape-html:,he:{encode,escape,decode},sanitize-html:,xss:,{dompurify,isomorphic-dompurify}:sanitize,iconv-lite:decode}',
    flows: ['0 ~> result'],
  },
  {
    api: '{uuid:validate,{mongoose:Types.,mongodb:,bson:}ObjectId.isValid,mongoose:isValidObjectId}',
    check: 'isIdentifier',
  },
  { api: 'uuid:{v3,v5}', flows: [] },
];

const COPIES: Row[] = [
  {
    api: '{deepcopy:,clone:,clone-deep:,rfdc:(),klona:klona,fast-copy:{,copy},@hapi/hoek:clone}',
    flows: ['0 -> result'],
  },
];

const PARSERS: Row[] = [
  {
    api:
      '{qs:parse,cookie:parse,json5:parse,secure-json-parse:{,parse},js-yaml:{load,safeLoad,loadAll},yaml:parse,' +
      'fast-xml-parser:XMLParser().parse,xml2js:{,Parser().}parseStringPromise,csv-parse/sync:parse,papaparse:parse}',
    flows: ['0 ~> result'],
    effect: 'parsed',
  },
  { api: 'xml2js:{,Parser().}parseString', flows: ['0 ~> last(1)'], effect: 'parsed' },
  // Anyone can write a token. One that is verified was written by whoever has the key.
  {
    api: '{jsonwebtoken:decode,jwt-decode:{,jwtDecode},jose:decode{Jwt,ProtectedHeader}}',
    flows: ['0 ~> result'],
    effect: 'parsed',
  },
  { api: '{jsonwebtoken:{verify,sign},jose:jwtVerify}', flows: ['last()'] },
  { api: 'basic-auth:', flows: ['0.headers.authorization ~> result'], effect: 'parsed' },
  { api: 'parseurl:{,original}', flows: ['0.url ~> result'], effect: 'legacyUrl' },
];

const SIGNATURES: Row[] = [
  { api: '{crypto:timingSafeEqual,tsscmp:,secure-compare:,safe-compare:}', check: 'sameDigest' },
  {
    api: '{stripe:{,Stripe}{,()}.webhooks.constructEvent{,Async},{svix,standardwebhooks}:Webhook().verify}',
    flows: ['0 ~> result'],
    effect: 'signedAndParsed',
    check: 'assertsSignature',
    signed: '0',
  },
  { api: '{@octokit/webhooks:Webhooks().verify,discord-interactions:verifyKey}', check: 'signatureHolds', signed: '0' },
  { api: '@octokit/webhooks-methods:verify', check: 'signatureHolds', signed: '1' },
  { api: 'twilio:validateRequest{,WithBody}', check: 'signatureHolds', signed: '3' },
];

const STREAMS: Row[] = [
  {
    api: 'raw-body:',
    flows: ['0[] ~> result', '0[] ~> last(1)'],
    effect: 'gatheredUpToLimit',
    limit: { name: 'raw-body', option: '1.limit' },
    timing: 'later',
  },
  {
    api: 'get-stream:{,buffer,getStreamAsBuffer}',
    flows: ['0[] ~> result'],
    effect: 'gatheredUpToLimit',
    limit: { name: 'get-stream', option: '1.maxBuffer' },
  },
  { api: 'concat-stream:', returns: 'stream#Stream:', receives: ['last(0)'], effect: 'gathered', timing: 'later' },
];

const UPSTREAM: Row[] = [
  { api: '{node-fetch:,cross-fetch:,undici:fetch}', is: 'global:fetch' },
  { api: 'follow-redirects:http', is: 'http:' },
  { api: 'follow-redirects:https', is: 'https:' },
  { api: 'global:fetch().{json,text,arrayBuffer}', stored: ['result'] },
  { api: '{http,https}:{get,request}', returns: 'http#Outgoing:', stored: ['last(0)[]'], timing: 'later' },
  { api: `http#Outgoing:${LISTEN}`, event: 'response', stored: ['1(0)[]'], timing: 'later' },
];

export const UTILITIES: Row[] = [
  ...FILES,
  ...TEXT,
  ...COPIES,
  ...PARSERS,
  ...SIGNATURES,
  ...STREAMS,
  ...UPSTREAM,
  ...ARCHIVES,
  ...COLLECTION_LIBRARIES,
  { api: '{express-async-handler:,pify:,auto-bind:}', flows: ['0 -> result'] },
];
