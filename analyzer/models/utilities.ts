/** Small libraries that servers pass their input through. */
import type { Row } from './row.js';

export const UTILITIES: Row[] = [
  { api: '{lodash-es:,underscore:}', is: 'lodash:' },
  {
    api: '{lodash:escapeRegExp,lodash.escaperegexp:,escape-string-regexp:,escape-regexp:,regexp.escape:}',
    flows: ['0 ~> result'],
    effect: 'escaped',
  },
  { api: 'qs:parse', flows: ['0 ~> result'], effect: 'parsed' },
  { api: 'parseurl:{,original}', flows: ['0.url ~> result'], effect: 'legacyUrl' },
  { api: '{is-path-inside:,path-is-inside:}', check: 'isInside' },
  { api: '{resolve-path:,send:}', flows: [] },
  { api: 'sanitize-filename:', flows: ['0 ~> result'], effect: 'safeFileName' },
  { api: '{express-async-handler:,pify:}', flows: ['0 -> result'] },
];
