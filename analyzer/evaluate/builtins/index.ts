import type { Hooks } from '../machine.js';
import { ARRAYS } from './arrays.js';
import { CONSTANTS } from './constants.js';
import { FILES } from './files.js';
import { FOLDERS } from './folders.js';
import { FUNCTIONS } from './functions.js';
import { JSON_HOOKS } from './json.js';
import { MAPS } from './maps.js';
import { MODULES } from './modules.js';
import { OBJECTS } from './objects.js';
import { PROMISES } from './promises.js';
import { STREAMS } from './streams.js';
import { TOOLS } from './tools.js';

/** The language's and Node's own functions that need the heap, and so cannot be rows. */
export const BUILT_INS: Hooks[] = [
  FUNCTIONS,
  OBJECTS,
  ARRAYS,
  MAPS,
  CONSTANTS,
  JSON_HOOKS,
  PROMISES,
  STREAMS,
  FILES,
  FOLDERS,
  MODULES,
  TOOLS,
];
