import type { BuiltIn } from '../world.js';
import { BYTES } from './bytes.js';
import { LISTS } from './lists.js';
import { NODE } from './node.js';
import { OBJECTS } from './objects.js';
import { PROMISES } from './promises.js';
import { REGEXES } from './regexes.js';
import { TEXTS } from './texts.js';

export const BUILT_INS: Record<string, BuiltIn> = {
  ...OBJECTS,
  ...TEXTS,
  ...LISTS,
  ...BYTES,
  ...REGEXES,
  ...PROMISES,
  ...NODE,
};
