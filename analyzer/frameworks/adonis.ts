/** AdonisJS: routes in groups, with controllers and middleware that are loaded when they are first needed. */
import { resolve } from 'node:path';
import { objectOf } from '../evaluate/collections.js';
import { fieldAt, singlesIn, textOf } from '../evaluate/constants.js';
import { isClass } from '../evaluate/injector.js';
import { limitAt } from '../evaluate/limits.js';
import type { Hooks, Machine } from '../evaluate/machine.js';
import { add, methodsIn, newRouter, pathsIn } from '../evaluate/registrations.js';
import { requestValue } from '../evaluate/request.js';
import type { LibraryCall, Value } from '../evaluate/values.js';
import { isFunction } from '../evaluate/values.js';
import { ADONIS_CONTEXT, BODY_LIMITS } from '../models/frameworks/adonis.js';
import { HTTP_VERBS } from '../models/frameworks/express.js';
import type { Site } from '../project/site.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { Conventions, restOfRequest } from './conventions.js';
import type { Framework, Plugin } from './framework.js';
import { closureIn, membersIn, stepAt } from './framework.js';

/** A resource's actions, each with its methods and what follows its path. */
const ACTIONS: [action: string, methods: string[], path: string][] = [
  ['index', ['GET'], ''],
  ['create', ['GET'], '/create'],
  ['store', ['POST'], ''],
  ['show', ['GET'], '/:id'],
  ['edit', ['GET'], '/:id/edit'],
  ['update', ['PUT', 'PATCH'], '/:id'],
  ['destroy', ['DELETE'], '/:id'],
];
const CONTROLLERS = ['app/controllers', 'app/Controllers/Http'];

/** A route, a resource or a group, with the calls that were chained to it. */
interface Declared {
  call: LibraryCall;
  chained: LibraryCall[];
  groups: Declared[];
}

export const adonis: Framework = (m) => new Routes(m);

class Routes implements Plugin {
  private readonly declared = new Map<Value, Declared>();
  private readonly waiting: Declared[] = [];
  private groups: Declared[] = [];
  private readonly everywhere: Value[] = [];
  private readonly named = new Map<string, Value>();
  private files: Conventions | undefined = undefined;

  constructor(private readonly m: Machine) {}

  readonly hooks: Hooks = {
    [`adonis#Router:{${HTTP_VERBS.join()},any,route,on,group,resource,shallowResource}`]: (m, call) => {
      const [made, { groups }] = [newRouter(m, 'adonis#Route:'), this];
      const declared = { call, chained: [], groups };
      m.markEssential();
      this.declared.set(made, declared);
      if (call.api.name !== 'group') return (this.waiting.push(declared), made);
      this.groups = [...groups, declared];
      m.attempt(() => m.call(call.args[0], []));
      this.groups = groups;
      return made;
    },
    'adonis#Route:*': (_, call) => (this.declared.get(call.receiver)?.chained.push(call), call.receiver),
    'adonis#Router:{use,middleware.register}': (_, { args }) => void this.everywhere.push(...singlesIn(args)),
    'adonis#Router:{named,middleware.registerNamed}': (m, { args: [loaders] }) => {
      const makers = [...membersIn(loaders)].map(([name, { value }]) => {
        this.named.set(name, value);
        return [name, m.native((_, { args: [options] }) => objectOf(m, { loader: value, options }))];
      });
      return objectOf(m, Object.fromEntries(makers));
    },
    [`${ADONIS_CONTEXT}request.{validateUsing,validate}`]: (m, { receiver, args: [validator] }) =>
      conform(m, m.callMethod(receiver, 'all', []), shapeOf(m, validator)),
  };

  assemble(): void {
    if (this.waiting.length === 0) return;
    const files = (this.files ??= new Conventions(this.m, 'adonis'));
    const config = files.config(/^config\/bodyparser\.[jt]s$/);
    for (const route of this.waiting.splice(0)) {
      const {
        site,
        api,
        args: [path, first, second],
      } = route.call;
      const limits = BODY_LIMITS.flatMap((limit) => limitAt(limit, { site, args: [config], receiver: undefined }));
      const prefix = [...route.groups, route]
        .map((one) =>
          argumentsTo(one, /^prefix$/)
            .map((args) => `/${pathsIn(args)[0]}`)
            .reverse()
            .join(''),
        )
        .join('');
      const serve = (methods: string[], tail: string, handler: Value, action?: string): void => {
        const items = [...this.middlewareOf(route, action), this.stepFor(handler, site, action)];
        add(this.m, {
          site,
          framework: 'adonis',
          kind: 'route',
          router: files.router,
          methods,
          paths: [`${prefix}/${tail}`],
          items,
          limits,
        });
      };
      const [written = '*'] = pathsIn([path]);
      if (/resource/i.test(api.name))
        for (const [action, methods, tail] of ACTIONS.filter(([name]) => hasAction(route, name)))
          serve(methods, resourcePath(written) + tail, first, action);
      else if (api.name === 'route') serve(methodsIn(singlesIn([first]).map(textOf)), written, second);
      else serve(methodsIn([{ any: 'ALL', on: 'GET' }[api.name] ?? api.name]), written, first);
    }
  }

  /** A resource's middleware names the actions that it is for, or `*`. */
  private middlewareOf(route: Declared, action: string | undefined): Value[] {
    const calls = (one: Declared): (readonly Value[])[] => argumentsTo(one, /^(?:use|middleware)$/);
    const own = action
      ? calls(route).flatMap(([actions, given]) =>
          given === undefined
            ? [fieldAt(actions, action), fieldAt(actions, '*')]
            : singlesIn([actions]).some((one) => one === action || one === '*')
              ? [given]
              : [],
        )
      : calls(route).flat();
    return singlesIn([...this.everywhere, ...route.groups.flatMap(calls).flat(), ...own]).flatMap((one) => {
      const loader =
        typeof one === 'string' ? this.named.get(one.split(':')[0] ?? '') : (fieldAt(one, 'loader') ?? one);
      const [self, handle] = this.methodOf(loader, 'handle');
      const site = closureIn(handle)?.site;
      const { m } = this;
      return site
        ? stepAt(m, site, () =>
            m.call(handle, [requestValue(m, ADONIS_CONTEXT), restOfRequest(m), fieldAt(one, 'options')], self),
          )
        : [];
    });
  }

  private stepFor(handler: Value, site: Site, action = 'handle'): Value {
    const { m } = this;
    const [target, name = action] = typeof handler === 'string' ? handler.split('.') : singlesIn([handler]);
    const [self, method] = this.methodOf(target, String(name));
    const closure = closureIn(method);
    // `@inject()` gives a method its further parameters by their types.
    const further =
      closure?.code?.ir.params.slice(1).map((_, at) => m.injector.resolve(m.injector.typeOf(closure, at + 1))) ?? [];
    return stepAt(
      m,
      closure?.site ?? site,
      () => closure && m.call(method, [requestValue(m, ADONIS_CONTEXT), ...further], self),
    );
  }

  /** Of a class, which may be given by a function that imports it or by its file's name; or else the function itself. */
  private methodOf(given: Value, name: string): [self: Value, method: Value] {
    const { m } = this;
    const { kind, params } = closureIn(given)?.code?.ir ?? {};
    const isLazy = kind !== 'class' && params?.length === 0;
    const loaded =
      typeof given === 'string' ? this.fileNamed(given) : isLazy ? m.attempt(() => m.call(given, [])) : given;
    const owner = fieldAt(loaded, 'default') ?? loaded;
    if (!isClass(owner)) return [undefined, isFunction(given) ? given : undefined];
    const self = m.injector.resolve(owner);
    return [self, fieldAt(self, name)];
  }

  private fileNamed(name: string): Value {
    const { project, unit, loader } = this.m;
    const specifiers = [name, ...CONTROLLERS.map((folder) => `./${folder}/${name}`)];
    const path = specifiers
      .map((one) => project.resolver.ownFile(one, resolve(unit.folder, 'package.json')))
      .find(Boolean);
    const module = path ? loader.load(path) : undefined;
    return module && loader.exportsOf(module);
  }
}

const argumentsTo = ({ chained }: Declared, names: RegExp): (readonly Value[])[] =>
  chained.filter(({ name }) => names.test(name)).map(({ args }) => args);

const hasAction = ({ chained }: Declared, action: string): boolean =>
  chained.every(({ name, args }) => {
    if (name === 'apiOnly') return action !== 'create' && action !== 'edit';
    return (name !== 'only' && name !== 'except') || singlesIn(args).includes(action) === (name === 'only');
  });

/** `posts.comments` is served at `posts/:post_id/comments`. */
const resourcePath = (name: string): string => name.replace(/(\w+?)(s?)\./g, '$1$2/:$1_id/');
