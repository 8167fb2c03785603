export { InputError } from '../analyzer/errors.js';
export type * from '../analyzer/result.js';
