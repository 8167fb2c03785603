/** @nestjs/config. A setting is what the loaded factories say, or else the environment's, with the caller's default. */
const { provide } = require('model#Tools');

const loaded = {};

function load(factory) {
  // One that checks the environment may fail here, and would not on a server that starts.
  try {
    const settings = factory();
    if (factory.namespace) loaded[factory.namespace] = settings;
    else Object.assign(loaded, settings);
  } catch {
    // Its settings are then unknown.
  }
  return {};
}

function registerAs(namespace, factory) {
  const KEY = Symbol(namespace);
  provide(KEY, factory);
  return Object.assign(() => factory(), { KEY, namespace, asProvider: () => ({ useFactory: factory }) });
}

class ConfigService {
  get(key, fallback) {
    let value = loaded;
    for (const part of key.split('.')) value = value?.[part];
    return value ?? process.env[key] ?? (fallback?.infer ? undefined : fallback);
  }

  getOrThrow(key, fallback) {
    return this.get(key, fallback);
  }
}

const ConfigModule = {
  forRoot(options) {
    for (const factory of options?.load ?? []) load(factory);
    return {};
  },
  forFeature: load,
};

module.exports = { ConfigModule, ConfigService, registerAs, ConditionalModule: { registerWhen: (module) => module } };
