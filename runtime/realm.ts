import { runInNewContext } from 'node:vm';

const realm = runInNewContext('({ Error, RegExp })') as Pick<typeof globalThis, 'Error' | 'RegExp'>;

/** Has a stackTraceLimit and a prepareStackTrace of its own, so the application's are left alone. */
export const ForeignError = realm.Error;

/** Is never patched, and leaves the application's `RegExp.$1` alone. */
export const ForeignRegExp = realm.RegExp;
