/** Node's own modules, but for its servers. One that is not here hands no input back. */
import type { Row } from './row.js';

export const LISTEN = '{on,once,addListener,prependListener,prependOnceListener}';

const POOLED_FS =
  '{open,read,write,readFile,writeFile,appendFile,stat,lstat,access,exists,readdir,opendir,realpath,readlink,' +
  'mkdir,mkdtemp,rm,rmdir,unlink,rename,copyFile,cp,truncate,chmod,close}';

export const COMPRESS = '{gzip,deflate,deflateRaw,brotliCompress,zstdCompress}';
export const EXPAND = '{gunzip,inflate,inflateRaw,unzip,brotliDecompress,zstdDecompress}';

const FILES: Row[] = [
  { api: 'fs/promises:', is: 'fs:promises' },
  { api: 'graceful-fs:', is: 'fs:' },
  { api: `fs:{,promises.}${POOLED_FS}`, flows: ['last()'], timing: 'pool' },
  { api: 'fs:{readFile,readFileSync,promises.readFile}', stored: ['result', 'last(1)'], timing: 'pool' },
  {
    api: 'fs:{readFile,readFileSync,promises.readFile}',
    flows: ['0 ~> result', '0 ~> last(1)'],
    effect: 'fileRead',
    timing: 'pool',
  },
  { api: 'fs:{writeFile,writeFileSync,promises.writeFile}', flows: ['1 ~> 0'], effect: 'fileWritten' },
  { api: 'fs:{,promises.}{rename,copyFile}{,Sync}', flows: ['0 ~> 1'], effect: 'fileMoved' },
  { api: 'fs:createReadStream', flows: ['0 ~> result[]'], effect: 'fileStreamed', timing: 'pool' },
  { api: 'fs:createWriteStream', flows: [], timing: 'pool' },
  {
    api: 'fs:{realpath,realpathSync,promises.realpath}',
    flows: ['0 ~> result', '0 ~> last(1)'],
    effect: 'pathResolved',
    timing: 'pool',
  },
  { api: '{path/posix:,path/win32:,path:posix,path:win32,upath:,pathe:}', is: 'path:' },
  { api: 'path:sep', value: '/' },
  { api: 'path:join', flows: ['* ~> result'], effect: 'pathJoined' },
  { api: 'path:resolve', flows: ['* ~> result'], effect: 'pathResolved' },
  { api: 'path:normalize', flows: ['0 ~> result'], effect: 'pathNormalised' },
  { api: 'path:relative', flows: ['1 ~> result'], effect: 'pathRelative' },
  { api: 'path:dirname', flows: ['0 ~> result'] },
  { api: 'path:{basename,extname,parse}', flows: ['0 ~> result'], effect: 'fileName' },
  { api: 'path:isAbsolute', check: 'isAbsolute' },
];

const URLS: Row[] = [
  { api: '{global,url}:{URL,URL.parse}', flows: ['0 ~> result'], effect: 'url' },
  { api: '{global,url}:URLSearchParams', flows: ['0 ~> result'], effect: 'parsed' },
  { api: 'url:parse', flows: ['0 ~> result'], effect: 'legacyUrl' },
  { api: 'url:{fileURLToPath,pathToFileURL}', flows: ['0 ~> result'], effect: 'decoded' },
  { api: 'querystring:{parse,decode}', flows: ['0 ~> result'], effect: 'parsed' },
  { api: 'querystring:unescape', flows: ['0 ~> result'], effect: 'decoded' },
];

const BYTES: Row[] = [
  { api: 'buffer:Buffer', is: 'global:Buffer' },
  { api: 'global:{Buffer,Buffer.from,Uint8Array}', flows: ['0 ~> result'], effect: 'bytes' },
  { api: 'global:Buffer.concat', flows: ['0[] ~> result'], effect: 'gathered' },
  { api: 'global:Buffer.byteLength', flows: ['0 ~> result'], effect: 'size' },
  { api: 'string_decoder:StringDecoder().{write,end}', flows: ['0 ~> result'] },
  { api: `zlib:${EXPAND}`, flows: ['0 ~> result', '0 ~> last(1)'], effect: 'expanded', timing: 'pool' },
  { api: `zlib:${EXPAND}Sync`, flows: ['0 ~> result'], effect: 'expanded' },
  { api: `zlib:${COMPRESS}`, flows: ['last()'], timing: 'pool' },
  {
    api: 'zlib:create{Gunzip,Inflate,InflateRaw,Unzip,BrotliDecompress}',
    returns: 'stream#Stream:',
    effect: 'expanded',
  },
  { api: 'crypto:{pbkdf2,scrypt,hkdf,generateKeyPair,generatePrime}', flows: ['last()'], timing: 'pool' },
  { api: 'dns/promises:', is: 'dns:promises' },
  { api: 'dns:{lookup,promises.lookup}', flows: ['last()'], timing: 'pool' },
];

const EVENTS: Row[] = [
  { api: '{events:,events:EventEmitter}', returns: 'events#Emitter:' },
  { api: '*:read', flows: ['this[] -> result'] },
  { api: '*:{toArray,setEncoding}', flows: ['this -> result'] },
  { api: '{stream,stream/promises,readable-stream}:', standIn: 'streams' },
  { api: 'through2:{,obj}', is: 'streams#Through:through' },
  { api: 'streams#Through:through', standIn: 'streams' },
  { api: 'stream/consumers:{text,buffer,arrayBuffer}', flows: ['0[] ~> result'], effect: 'gathered' },
  { api: 'stream/consumers:json', flows: ['0[] ~> result'], effect: 'gatheredAndParsed' },
  { api: 'readline:createInterface', flows: ['0.input[] ~> result[]'], effect: 'gathered' },
];

const UTILITIES: Row[] = [
  { api: 'util:{callbackify,deprecate}', flows: ['0 -> result'] },
  { api: 'util:promisify', standIn: 'promisify' },
  { api: 'vm:createContext', flows: ['0 -> result'] },
  { api: 'vm:{,Script().}{runInContext,runInNewContext}', flows: [] },
  { api: 'crypto:createHmac().update', flows: ['0 -> this.$message', 'this -> result'] },
  { api: 'crypto:createHmac().digest', flows: ['this.$message ~> result'], effect: 'digested' },
  { api: 'crypto:createHash().update', flows: ['0 -> this.$message', 'this -> result'] },
  { api: 'crypto:createHash().digest', flows: ['this.$message ~> result'], effect: 'hashed' },
  { api: 'util:format', flows: ['* ~> result'] },
  { api: '{assert,assert/strict}:{,ok}', check: 'asserts' },
  { api: 'net:{isIP,isIPv4,isIPv6}', check: 'isIdentifier' },
  { api: 'global:fetch().json', flows: ['this ~> result'], effect: 'gatheredAndParsed' },
  { api: 'global:fetch', stored: ['result'], isReply: true },
  { api: 'global:XMLHttpRequest().{onreadystatechange,onload,onloadend}=', flows: ['0()'], timing: 'later' },
  { api: 'global:XMLHttpRequest().{getResponseHeader,getAllResponseHeaders}', stored: ['result'], isReply: true },
];

export const NODE: Row[] = [...FILES, ...URLS, ...BYTES, ...EVENTS, ...UTILITIES];
