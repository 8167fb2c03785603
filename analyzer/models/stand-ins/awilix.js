/** Awilix. Each registration is made once, whatever its lifetime. */
const { namesOf, once } = require('model#Tools');

function resolver(make) {
  const self = { resolve: make };
  for (const name of ['singleton', 'scoped', 'transient', 'setLifetime', 'inject', 'disposer', 'proxy', 'classic'])
    self[name] = () => self;
  return self;
}

/** A destructured parameter is the cradle. Named ones are each looked up, unless there is one that names nothing. */
function argumentsFor(fn, { cradle, registrations }) {
  const names = namesOf(fn);
  return names.length > 1 || names[0] in registrations ? names.map((name) => cradle[name]) : [cradle];
}

function createContainer(parent) {
  const registrations = Object.create(parent?.registrations ?? null);
  const container = {
    registrations,
    resolve: (name) => registrations[name](),
    register(name, given) {
      for (const [key, { resolve }] of Object.entries(typeof name === 'string' ? { [name]: given } : name))
        registrations[key] = once(() => resolve(container));
      return container;
    },
    build: (target) => (target.resolve ? target : exports.asClass(target)).resolve(container),
    createScope: () => createContainer(container),
  };
  container.cradle = new Proxy({}, { get: (_, name) => registrations[name]?.() });
  return container;
}

exports.createContainer = () => createContainer();
exports.asValue = (value) => resolver(() => value);
exports.asFunction = (make) => resolver((container) => make(...argumentsFor(make, container)));
exports.asClass = (Owner) => resolver((container) => new Owner(...argumentsFor(Owner, container)));
exports.aliasTo = (name) => resolver((container) => container.resolve(name));
