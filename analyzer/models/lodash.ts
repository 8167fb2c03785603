/** lodash, its one-function packages, underscore, and async. */
import { expand } from 'brace-expansion';
import type { Row } from './row.js';

type Functions = [names: string, row: Omit<Row, 'api'>];

/** What calls the program back, or copies fields, is in the stand-in. */
const COLLECTIONS: Functions[] = [
  ['{includes,contains}', { check: 'keyOfFirst', iterates: '0' }],
  ['indexOf', { flows: [], iterates: '0' }],
  ['{uniq,uniqWith,reverse,shuffle,tail,drop,without,pull,pullAll,pullAllWith}', { flows: ['0 -> result'] }],
  ['{difference,intersection}{,By,With}', { flows: ['0 -> result'] }],
  ['{unionWith,xor,xorWith}', { flows: ['* -> result'] }],
  ['chunk', { flows: ['0[] -> result[][]'] }],
  ['{take,takeRight}', { flows: ['0[] -> result[]'] }],
  ['{last,nth,sample}', { flows: ['0[] -> result'] }],
  ['size', { flows: ['0 ~> result'], effect: 'size' }],
  ['has', { check: 'keyOfFirst' }],
  ['{isNumber,isInteger,isSafeInteger,isFinite}', { check: 'isNumber' }],
  ['{isEmpty,isEqual}', { flows: [] }],
];

const STRINGS: Functions[] = [
  [
    '{trim,trimStart,trimEnd,toLower,toUpper,toString,capitalize,upperFirst,lowerFirst,deburr,unescape,escape}',
    { flows: ['0 ~> result'] },
  ],
  ['{pad,padStart,padEnd,repeat,replace}', { flows: ['0 ~> result'] }],
  [
    '{camelCase,kebabCase,snakeCase,startCase,lowerCase,upperCase,escapeRegExp}',
    { flows: ['0 ~> result'], effect: 'escaped' },
  ],
  ['{split,words}', { flows: ['0 ~> result'], effect: 'split' }],
  ['join', { flows: ['0[] ~> result'], effect: 'joined' }],
  ['{truncate,startsWith,endsWith,uniqueId}', { flows: [] }],
  [
    '{toNumber,toInteger,toSafeInteger,toFinite,parseInt,round,floor,ceil}',
    { flows: ['0 ~> result'], effect: 'number' },
  ],
  ['clamp', { flows: ['0 ~> result'], effect: 'capped' }],
  ['times', { flows: ['1() -> result[]'] }],
  ['{template,range}', { flows: [] }],
];

const LODASH: Row[] = [...COLLECTIONS, ...STRINGS].flatMap(([names, row]) => [
  { api: `lodash:${names}`, ...row },
  ...expand(names).map((name) => ({ api: `lodash.${name.toLowerCase()}:`, is: `lodash:${name}` })),
]);

/** Each round waits for a callback, so other work gets its turn and these do not count as loops. */
const ROUNDS = '{each,forEach,eachOf,forEachOf,map,mapValues,filter,reject,detect,some,every,concat}';

const ASYNC: Row[] = [
  { api: 'neo-async:', is: 'async:' },
  { api: `async:${ROUNDS}{,Series}`, flows: ['0[] -> 1(0)', '2()'], timing: 'later' },
  { api: `async:${ROUNDS}Limit`, flows: ['0[] -> 2(0)', '3()'], timing: 'later' },
  { api: 'async:{series,parallel,parallelLimit,auto}', flows: ['0[]()', 'last()'], timing: 'later' },
  { api: 'async:waterfall', standIn: 'promisify' },
  { api: 'async:{queue,priorityQueue}', returns: 'async#Queue:', receives: ['0(0)'], timing: 'later' },
  { api: 'async#Queue:{push,unshift,pushAsync}', flows: ['0 -> this[]', '1()'], timing: 'later' },
  { api: '{p-map:,bluebird:{map,mapSeries,each}}', flows: ['0[] -> 1(0)', '1() -> result[]'], timing: 'later' },
  { api: 'p-limit:()', flows: ['1 -> 0(0)', '0() -> result'], timing: 'later' },
];

export const COLLECTION_LIBRARIES: Row[] = [
  { api: 'lodash:', standIn: 'lodash' },
  { api: '{lodash-es:,underscore:,es-toolkit:,es-toolkit/{compat,string,array,object}:}', is: 'lodash:' },
  ...LODASH,
  ...ASYNC,
];
