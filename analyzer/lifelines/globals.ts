/** Scripts and workers are programs of their own, but are loaded into the server's heap. Its globals must outlast them. */
import { fieldsOf } from '../evaluate/constants.js';
import { define, own } from '../evaluate/fields.js';
import type { Machine } from '../evaluate/machine.js';
import { membersOf, Obj } from '../evaluate/values.js';
import type { Unknown } from '../evaluate/values.js';

/** Loads a file that nothing has imported. Where it replaces a global object and is a server too, that may be either. */
export function keepingGlobals(m: Machine, load: () => unknown): void {
  const globals = m.loader.global('globalThis') as Unknown;
  const before = [...fieldsOf(globals)].filter(([, { value }]) => membersOf(value).some((one) => one instanceof Obj));
  const { length } = m.seen.registrations;
  load();
  const serves = m.seen.registrations.slice(length).some(({ kind }) => kind !== 'timer');
  for (const [name, { value }] of before) {
    const now = own(m, globals, name);
    if (now !== value) define(m, globals, name, serves ? m.join(value, now) : value);
  }
}
