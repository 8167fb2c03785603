/** What stand-ins may ask of the interpreter, by importing `model#Tools`. */
import { arrayOf } from '../collections.js';
import { singlesIn } from '../constants.js';
import { decorate } from '../decorators.js';
import type { Hooks } from '../machine.js';
import { isClass, lineageOf } from '../injector.js';
import { INERT, isNullish, Obj } from '../values.js';

export const TOOLS: Hooks = {
  'model#Tools:unknown': (m) => m.unknown(INERT),
  'model#Tools:isClass': (_, { args: [value] }) => isClass(value),
  /** The names of the parameters of a function, or of the nearest constructor that has any. */
  'model#Tools:namesOf': (m, { args: [fn] }) =>
    arrayOf(m, (fn instanceof Obj && lineageOf(fn).find(({ code }) => code?.ir.params.length)?.code?.ir.params) || []),
  /** A function that makes its value at the first call, as start-up would have, and that all requests then share. */
  'model#Tools:once': (m, { args: [make] }) => {
    if (m.request) return make;
    const token = m.object();
    m.injector.provide(token, () => m.call(make, []));
    return m.native(() => m.injector.resolve(token));
  },
  'model#Tools:resolve': (m, { args: [token] }) => m.injector.resolve(token),
  'model#Tools:provide': (m, { args: [token, provider] }) =>
    void (m.request ?? m.injector.provide(token, () => m.call(provider, []))),
  'model#Tools:inject': (m, { args: [target, key, index, token] }) =>
    void m.injector.inject(target, typeof index === 'number' ? index : String(key), () => m.call(token, [])),
  'helper:{__decorate,_ts_decorate,__decorateClass}': (m, { args: [decorators, target, key] }) =>
    decorate(m, singlesIn([decorators]), target, isNullish(key) ? undefined : key),
};
