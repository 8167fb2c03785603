/** JavaScript's own built-ins. A promise is taken to be its value, so `await` and `then` change nothing. */
import type { Row } from './row.js';

const STRINGS: Row[] = [
  { api: '*:{trim,trimStart,trimEnd,trimLeft,trimRight,normalize,toWellFormed}', flows: ['this ~> result'] },
  { api: '*:{toLowerCase,toUpperCase,toLocaleLowerCase,toLocaleUpperCase}', flows: ['this ~> result'] },
  { api: '*:{padStart,padEnd,repeat}', flows: ['this ~> result'] },
  { api: '*:toString', flows: ['this ~> result'], effect: 'stringified' },
  { api: '*:{substring,substr}', flows: ['this ~> result'], effect: 'sliced' },
  { api: '*:{slice,subarray}', flows: ['this -> result'], effect: 'sliced' },
  { api: '*:{replace,replaceAll}', flows: ['this ~> result', '1 ~> result', '1() ~> result'], effect: 'replaced' },
  {
    api: '*:{replace,replaceAll}',
    flows: ['this ~> 1(0)', 'this ~> 1(1)', 'this ~> 1(2)', 'this ~> 1(3)'],
    effect: 'matched',
  },
  { api: '*:split', flows: ['this ~> result'], effect: 'split' },
  { api: '*:{match,matchAll}', flows: ['this ~> result'], effect: 'matched' },
  { api: '*:match', check: 'regexMatch' },
  { api: '*:exec', flows: ['0 ~> result'], effect: 'matched', check: 'regexTest' },
  { api: '*:test', check: 'regexTest' },
  { api: '*:startsWith', check: 'startsWith' },
  { api: '*:search', check: 'position' },
  { api: '*:{endsWith,charAt,charCodeAt,codePointAt,localeCompare,toISOString,getTime}', flows: [] },
  {
    api: '*:{toFixed,read{UInt32,Int32,BigUInt64,BigInt64,Double}{BE,LE}}',
    flows: ['this ~> result'],
    effect: 'number',
  },
  { api: 'global:{decodeURI,decodeURIComponent,unescape}', flows: ['0 ~> result'], effect: 'decoded' },
  { api: 'global:{encodeURIComponent,btoa}', flows: ['0 ~> result'], effect: 'percentEncoded' },
  { api: 'global:{encodeURI,escape}', flows: ['0 ~> result'] },
  { api: 'global:{atob,JSON.parse}', flows: ['0 ~> result'], effect: 'parsed' },
  { api: 'global:JSON.stringify', flows: ['0 ~> result'], effect: 'serialised', serialises: '0' },
  { api: 'global:RegExp.escape', flows: ['0 ~> result'], effect: 'escaped' },
  { api: 'global:TextDecoder().decode', flows: ['0 ~> result'] },
  { api: 'global:TextEncoder().encode', flows: ['0 ~> result'] },
];

const NUMBERS: Row[] = [
  {
    api: 'global:{Number,BigInt,parseInt,parseFloat,Number.parseInt,Number.parseFloat}',
    flows: ['0 ~> result'],
    effect: 'number',
  },
  { api: 'global:Math.{floor,ceil,round,trunc,abs,max,pow}', flows: ['* ~> result'], effect: 'number' },
  { api: 'global:Math.min', flows: ['* ~> result'], effect: 'capped' },
  { api: 'global:Number.{isInteger,isSafeInteger,isFinite}', check: 'isNumber' },
  { api: 'global:isFinite', check: 'isNumber' },
  { api: 'global:isNaN', check: 'isNaN' },
  { api: 'global:{Infinity,Number.{POSITIVE_INFINITY,MAX_SAFE_INTEGER,MAX_VALUE}}', value: Infinity },
  { api: 'global:NaN', value: NaN },
];

/** These serve a collection that is not known. evaluate/builtins has what they do to one that is. */
const COLLECTIONS: Row[] = [
  { api: '*:{reverse,toReversed,values,valueOf,sort,toSorted}', flows: ['this -> result'] },
  { api: '*:flat', flows: ['this -> result', 'this[] -> result'] },
  { api: '*:concat', flows: ['this -> result', '* -> result'], iterates: 'this' },
  { api: '*:join', flows: ['this[] ~> result'], effect: 'joined' },
  { api: '*:includes', check: 'includes', iterates: 'this' },
  { api: '*:{indexOf,lastIndexOf}', check: 'position', iterates: 'this' },
  { api: '*:{push,unshift,add}', flows: ['* -> this[]'] },
  { api: '*:{shift,unshift,splice}', iterates: 'this' },
  { api: '*:splice', flows: ['2+ -> this[]', 'this -> result'] },
  { api: '*:fill', flows: ['0 -> this[]', 'this -> result'] },
  { api: '*:{pop,shift,at}', flows: ['this[] -> result'] },
  { api: '*:get', flows: ['this[0] -> result'] },
  { api: '*:getAll', flows: ['this[0] -> result[]'] },
  { api: '*:set', flows: ['1 -> this[0]'] },
  { api: '*:{has,hasOwnProperty}', check: 'includes' },
  { api: '*:keys', flows: ['this{} -> result[]'] },
  { api: '*:entries', flows: ['this{} -> result[].0', 'this[] -> result[].1'] },
  { api: 'global:Array.isArray', check: 'isArray' },
  { api: 'global:Object.fromEntries', flows: ['0 -> result', '0[].1 -> result[]', '0[].0 -> result{}'] },
  { api: 'global:Object.hasOwn', check: 'keyOfFirst' },
  { api: 'global:Object.{freeze,seal,preventExtensions}', flows: ['0 -> result'] },
  { api: 'global:structuredClone', flows: ['0 -> result'], iterates: '0' },
  { api: 'global:{Object,Map}.groupBy', flows: ['0[] -> 1(0)', '0 -> result[]'], iterates: '0' },
];

const SYMBOLS = [
  'iterator',
  'asyncIterator',
  'toStringTag',
  'toPrimitive',
  'hasInstance',
  'species',
  'dispose',
  'asyncDispose',
];

const PROCESS: Row[] = [
  { api: 'global:Promise.all', flows: ['0 -> result'] },
  { api: 'global:Promise.{race,any}', flows: ['0[] -> result'] },
  { api: 'process:', is: 'global:process' },
  { api: 'global:process.exit', check: 'throws' },
  { api: 'global:process.env.NODE_ENV', value: 'production' },
  ...SYMBOLS.map((name) => ({ api: `global:Symbol.${name}`, value: `\ue001${name}` })),
];

/** What TypeScript, Babel and bundlers put in their output, or import from a package of helpers. */
const COMPILER_HELPERS: Row[] = [
  {
    api:
      'helper:{__importDefault,__importStar,_interopRequireDefault,_interopRequireWildcard,_interopNamespace,__toESM,' +
      '_interop_require_default,_interop_require_wildcard,__exportStar,__assign,_extends,_objectSpread,__rest,__extends,_inherits,' +
      '_inheritsLoose,_createClass,_classCallCheck,_defineProperty,__awaiter,__async,_asyncToGenerator,__generator,__param,_ts_param,' +
      '__decorateParam,__spreadArray,__spreadArrays,_slicedToArray,_toConsumableArray,__read,__classPrivateFieldGet,__classPrivateFieldSet}',
    standIn: 'compiler-helpers',
  },
  { api: '{tslib,@babel/runtime,@swc/helpers}:', standIn: 'compiler-helpers' },
];

export const LANGUAGE: Row[] = [...STRINGS, ...NUMBERS, ...COLLECTIONS, ...PROCESS, ...COMPILER_HELPERS];
