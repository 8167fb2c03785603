/** For those above that need only this: index.js loads the whole library. */
export { InputError } from '../analyzer/errors.js';
