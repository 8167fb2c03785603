/** JavaScript's own built-ins. A promise is taken to be its value, so `await` and `then` change nothing. */
import type { Row } from './row.js';

const EACH = ['this[] -> 0(0)', 'this -> 0(2)', '1 -> 0(this)'];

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
  { api: '*:{endsWith,search,charAt,charCodeAt,codePointAt,localeCompare,toISOString,getTime}', flows: [] },
  { api: '*:{toFixed,readUInt32BE,readUInt32LE,readInt32BE,readInt32LE}', flows: ['this ~> result'], effect: 'number' },
  { api: 'global:String', flows: ['0 ~> result'], effect: 'stringified' },
  { api: 'global:{decodeURI,decodeURIComponent,unescape}', flows: ['0 ~> result'], effect: 'decoded' },
  { api: 'global:{encodeURIComponent,btoa}', flows: ['0 ~> result'], effect: 'percentEncoded' },
  { api: 'global:{encodeURI,escape}', flows: ['0 ~> result'] },
  { api: 'global:{atob,JSON.parse}', flows: ['0 ~> result'], effect: 'parsed' },
  { api: 'global:JSON.stringify', flows: ['0 ~> result'], effect: 'serialised' },
  { api: 'global:RegExp', returns: 'global#RegExp:' },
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
  { api: 'global:Boolean', check: 'truthiness' },
];

const COLLECTIONS: Row[] = [
  { api: '*:forEach', flows: [...EACH, 'this{} -> 0(1)'], iterates: 'this', check: 'each' },
  { api: '*:map', flows: [...EACH, '0() -> result[]'], iterates: 'this' },
  { api: '*:flatMap', flows: [...EACH, '0() -> result[]', '0()[] -> result[]'], iterates: 'this' },
  { api: '*:filter', flows: [...EACH, 'this -> result'], iterates: 'this' },
  { api: '*:{find,findLast}', flows: [...EACH, 'this[] -> result'], iterates: 'this' },
  { api: '*:{findIndex,findLastIndex}', flows: EACH, iterates: 'this' },
  { api: '*:every', flows: EACH, iterates: 'this', check: 'every' },
  { api: '*:some', flows: EACH, iterates: 'this', check: 'some' },
  {
    api: '*:{reduce,reduceRight}',
    flows: ['1 -> 0(0)', '0() -> 0(0)', 'this[] -> 0(1)', '0() -> result', '1 -> result'],
    iterates: 'this',
  },
  { api: '*:{sort,toSorted}', flows: ['this[] -> 0(0)', 'this[] -> 0(1)', 'this -> result'], iterates: 'this' },
  { api: '*:{reverse,toReversed,values,valueOf}', flows: ['this -> result'] },
  { api: '*:flat', flows: ['this -> result', 'this[] -> result'] },
  { api: '*:concat', flows: ['this -> result', '* -> result', '* -> result[]'], iterates: 'this' },
  { api: '*:join', flows: ['this[] ~> result'], effect: 'joined' },
  { api: '*:includes', check: 'includes', iterates: 'this' },
  { api: '*:{indexOf,lastIndexOf}', flows: [], iterates: 'this' },
  { api: '*:{push,unshift,add}', flows: ['* -> this[]'] },
  { api: '*:splice', flows: ['2+ -> this[]', 'this -> result'] },
  { api: '*:fill', flows: ['0 -> this[]', 'this -> result'] },
  { api: '*:{pop,shift,at}', flows: ['this[] -> result'] },
  { api: '*:get', flows: ['this[0] -> result'] },
  { api: '*:getAll', flows: ['this[0] -> result[]'] },
  { api: '*:set', flows: ['1 -> this[0]'] },
  { api: '*:has', check: 'includes' },
  { api: '*:hasOwnProperty', check: 'includes' },
  { api: '*:keys', flows: ['this{} -> result[]'] },
  { api: '*:entries', flows: ['this{} -> result[].0', 'this[] -> result[].1'] },
  { api: 'global:Array', flows: ['* -> result[]'] },
  { api: 'global:Array.from', flows: ['0 -> result...', '0[] -> 1(0)', '1() -> result[]'], iterates: '0' },
  { api: 'global:Array.isArray', check: 'isArray' },
  { api: 'global:{Set,WeakSet}', flows: ['0 -> result...', '1 -> result[]'] },
  { api: 'global:{Map,WeakMap,Object.fromEntries}', flows: ['0[].1 -> result[]', '0[].0 -> result{}'] },
  { api: 'global:Object.fromEntries', flows: ['0 -> result'] },
  { api: 'global:{Object.keys,Object.getOwnPropertyNames,Reflect.ownKeys}', flows: ['0{} -> result[]'], iterates: '0' },
  { api: 'global:Object.values', flows: ['0[] -> result[]'], iterates: '0' },
  { api: 'global:Object.entries', flows: ['0{} -> result[].0', '0[] -> result[].1'], iterates: '0' },
  { api: 'global:Object.hasOwn', check: 'keyOfFirst' },
  { api: 'global:Object.assign', flows: ['1+ -> 0...', '0 -> result'] },
  { api: 'global:Object.create', flows: ['0 -> result...'] },
  { api: 'global:Object.setPrototypeOf', flows: ['1 -> 0...', '0 -> result'] },
  {
    api: 'global:{Object,Object.freeze,Object.seal,Object.defineProperties,structuredClone,Proxy}',
    flows: ['0 -> result'],
  },
  {
    api: 'global:Reflect.apply',
    flows: ['1 -> 0(this)', '2.0 -> 0(0)', '2.1 -> 0(1)', '2.2 -> 0(2)', '0() -> result'],
  },
];

const SCHEDULING: Row[] = [
  { api: 'global:Promise', flows: ['0(0)(0) -> result'] },
  { api: 'global:Promise.resolve', flows: ['0 -> result'] },
  { api: 'global:Promise.all', flows: ['0 -> result'] },
  { api: 'global:Promise.allSettled', flows: ['0[] -> result[].value'] },
  { api: 'global:Promise.{race,any}', flows: ['0[] -> result'] },
  { api: '*:then', flows: ['this -> 0(0)', '0() -> result', '1() -> result'], timing: 'later' },
  { api: '*:catch', flows: ['this -> result', '0() -> result'], timing: 'later' },
  { api: '*:finally', flows: ['this -> result', '0()'], timing: 'later' },
  { api: 'global:{setTimeout,setInterval}', flows: ['0()', '2 -> 0(0)', '3 -> 0(1)'], timing: 'later' },
  {
    api: 'global:{setImmediate,queueMicrotask,process.nextTick}',
    flows: ['0()', '1 -> 0(0)', '2 -> 0(1)'],
    timing: 'later',
  },
  { api: 'global:process.exit', check: 'throws' },
];

/** What TypeScript, Babel and bundlers put in their output. */
const COMPILER_HELPERS: Row[] = [
  {
    api: 'helper:{__importDefault,__importStar,_interopRequireDefault,_interopRequireWildcard,_interopNamespace,__toESM}',
    flows: ['0 -> result...', '0 -> result.default'],
  },
  {
    api: 'helper:{_interopDefault,getDefaultExportFromCjs}',
    flows: ['0 -> result', '0.default -> result', '0 -> result.default'],
  },
  { api: 'helper:__exportStar', flows: ['0 -> 1...'] },
  {
    api: 'helper:{__assign,_extends,_objectSpread,__spreadValues,__spreadProps}',
    flows: ['1+ -> 0...', '0 -> result'],
  },
  { api: 'helper:{__extends,_inherits,_inheritsLoose}', flows: ['1.prototype -> 0.prototype...', '1 -> 0...'] },
  { api: 'helper:{__awaiter,__async}', flows: ['0 -> last(this)', 'last() -> result'] },
  { api: 'helper:__generator', flows: ['0 -> 1(this)', '1().1 -> result'] },
  {
    api: 'helper:{_asyncToGenerator,_slicedToArray,_toConsumableArray,__read,__values,__rest,__toCommonJS}',
    flows: ['0 -> result'],
  },
  { api: 'helper:{__spreadArray,__spreadArrays}', flows: ['* -> result...'] },
];

export const LANGUAGE: Row[] = [...STRINGS, ...NUMBERS, ...COLLECTIONS, ...SCHEDULING, ...COMPILER_HELPERS];
