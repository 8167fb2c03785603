/** Modules and their providers. */
import { fieldAt, fieldsAt, libraryValue, literalOf, singlesIn } from '../../evaluate/constants.js';
import { isClass } from '../../evaluate/injector.js';
import type { Machine } from '../../evaluate/machine.js';
import { tableNamed, tableOfValue } from '../../evaluate/records.js';
import { pathsIn } from '../../evaluate/registrations.js';
import { isFunction, Obj } from '../../evaluate/values.js';
import type { Single, Value } from '../../evaluate/values.js';
import { argumentsOf } from './marks.js';
import type { Marks } from './marks.js';

/** What `forwardRef(() => Other)` puts off naming. */
export function unwrapped(m: Machine, token: Value): Value {
  const call = libraryValue(token)?.call;
  return call?.api.name === 'forwardRef' ? m.attempt(() => m.call(call.args[0], [])) : token;
}

/** Nest takes a class or an instance of it in the same places. */
export const instanceOf = (m: Machine, given: Value): Value => (isClass(given) ? m.injector.resolve(given) : given);

/** What a provider that is not simply a class gives: `{ provide: TOKEN, useClass: Other }`. */
export function providedBy(m: Machine, provider: Obj): Value {
  const [owner, other, factory] = ['useClass', 'useExisting', 'useFactory'].map((key) => fieldAt(provider, key));
  if (owner) return isClass(owner) ? m.injector.instanceOf(owner) : m.injector.resolve(owner);
  if (other) return m.injector.resolve(unwrapped(m, other));
  if (!factory) return fieldAt(provider, 'useValue') ?? m.unknown();
  return m.call(
    factory,
    singlesIn([fieldAt(provider, 'inject')]).map((token) =>
      m.injector.resolve(unwrapped(m, fieldAt(token, 'token') ?? token)),
    ),
  );
}

/** `'cats'`, `['cats', 'kittens']` or `{ path: 'cats' }` */
export const pathsOf = (value: Value): string[] => pathsIn([fieldAt(value, 'path') ?? value]);

/** The classes that the modules under the root list, each with the path that `RouterModule` gives it. */
export function membersUnder(m: Machine, marks: Marks, root: Value): Map<Single, string> {
  const modules = new Set(singlesIn([root]));
  const paths = new Map<Single, string>();
  const itemsOf = (holder: Value, key: string): Single[] =>
    singlesIn(singlesIn(fieldsAt(holder, key).map(({ value }) => value)).map((item) => unwrapped(m, item)));
  const listed = (module: Single, key: string): Single[] =>
    (isFunction(module) ? argumentsOf(marks.on(module), 'Module') : [module]).flatMap((holder) => itemsOf(holder, key));
  const route = (entry: Single, outer: string): void => {
    if (isFunction(entry)) return void paths.set(entry, outer);
    const path = `${outer}/${literalOf(fieldAt(entry, 'path')) ?? ''}`;
    for (const inner of [...itemsOf(entry, 'module'), ...itemsOf(entry, 'children')]) route(inner, path);
  };
  for (const module of modules) {
    for (const inner of [...listed(module, 'imports'), ...listed(module, 'module')]) modules.add(inner);
    const call = libraryValue(module)?.call;
    for (const entry of call?.api.name === 'register' ? singlesIn(call.args) : []) route(entry, '');
  }
  return new Map(
    [...modules].flatMap((module) =>
      [module, ...listed(module, 'controllers'), ...listed(module, 'providers')].map(
        (member) => [member, paths.get(module) ?? ''] as const,
      ),
    ),
  );
}

/** A token for the repository of an entity, or for the model of that name. */
export function repositoryFor(m: Machine, entity: Value): Value {
  const [token, name] = [m.object(), literalOf(entity)];
  const table = name ? tableNamed(name) : tableOfValue(entity);
  m.injector.provide(token, () => Object.assign(m.unknown({ kind: 'store', table }), { type: 'object' }));
  return token;
}
