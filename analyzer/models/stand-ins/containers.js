/** InversifyJS, tsyringe, TypeDI and Nest's own decorators. The interpreter's injector makes the instances. */
const tools = require('model#Tools');

const { provide, resolve, isClass } = tools;
const marker = () => () => {};

/** A token may be given by a function, so that it can be defined later. */
const tokenOf = (token) => (typeof token === 'function' && !isClass(token) ? token() : token);

const inject = (token) => (target, key, index) => {
  if (token !== undefined) tools.inject(target, key, index, () => tokenOf(token));
};

const all = (token) => (target, key, index) => tools.inject(target, key, index, () => listOf(token));

function listOf(token) {
  const list = Symbol('all');
  provide(list, () => [resolve(token)]);
  return list;
}

function register(token, provider) {
  provide(token, () => {
    if (isClass(provider)) return resolve(provider);
    if ('useValue' in provider) return provider.useValue;
    return provider.useFactory ? provider.useFactory(container) : resolve(provider.useClass ?? provider.useToken);
  });
  return container;
}

function bind(token) {
  const scope = new Proxy({}, { get: () => () => scope });
  const by = (make) => (given) => (provide(token, () => make(given)), scope);
  const withContext = (factory) => factory({ container, get: resolve });
  return {
    to: by(resolve),
    toService: by(resolve),
    toSelf: () => scope,
    toConstantValue: by((value) => value),
    toFunction: by((value) => value),
    toConstructor: by((value) => value),
    toDynamicValue: by(withContext),
    toFactory: by(withContext),
    toProvider: by(withContext),
  };
}

const container = {
  bind,
  rebind: bind,
  resolve,
  get: resolve,
  getAsync: resolve,
  getNamed: resolve,
  getTagged: resolve,
  getAll: (token) => [resolve(token)],
  resolveAll: (token) => [resolve(token)],
  getMany: (token) => [resolve(token)],
  load(...modules) {
    for (const { registry } of modules) registry(Object.assign((token) => bind(token), { bind }));
  },
  register,
  registerSingleton: (token, owner) => (owner ? register(token, owner) : container),
  registerType: register,
  registerInstance: (token, useValue) => register(token, { useValue }),
  set: (token, useValue) => register(token, { useValue }),
  createChildContainer: () => container,
  createChild: () => container,
  of: () => container,
};

const SetMetadata = (key, value) => (target, name, descriptor) => {
  Reflect.defineMetadata(key, value, descriptor ? descriptor.value : target);
};

module.exports = {
  container,
  Container: Object.assign(function () {
    return container;
  }, container),
  ContainerModule: class {
    constructor(registry) {
      this.registry = registry;
    }
  },
  Token: class {},
  inject,
  Inject: inject,
  multiInject: all,
  injectAll: all,
  InjectMany: all,
  delay: (token) => token,
  injectable: marker,
  singleton: marker,
  scoped: marker,
  Service: (id) => (owner) => {
    const token = typeof id === 'object' && 'id' in id ? id.id : id;
    if (token !== undefined) provide(token, () => resolve(owner));
  },
  applyDecorators:
    (...decorators) =>
    (target, key, descriptor) => {
      for (const decorator of decorators) decorator(target, key, descriptor);
    },
  SetMetadata,
  createDecorator({ key = Symbol('key') } = {}) {
    return Object.assign((value) => SetMetadata(key, value ?? {}), { KEY: key });
  },
};
