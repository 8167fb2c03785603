/** For those above that need only this: index.js loads the whole library. */
export { InputError, NoSourceError } from '../analyzer/errors.js';
