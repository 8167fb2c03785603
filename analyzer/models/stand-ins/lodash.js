/** The functions of lodash that call the program back, or move fields about. The rest are rows. */
const keysIn = (path) =>
  Array.isArray(path)
    ? path
    : String(path)
        .split(/[.[\]]+/)
        .filter(Boolean);
const get = (object, path, fallback) => keysIn(path).reduce((holder, key) => holder?.[key], object) ?? fallback;

/** A name stands for the function that reads it. */
const iteratee = (given) =>
  typeof given === 'string'
    ? (item) => get(item, given)
    : given === undefined || typeof given === 'object'
      ? (item) => item
      : given;

function map(items, change) {
  const results = [];
  for (const [key, item] of Object.entries(items ?? {})) results.push(iteratee(change)(item, key, items));
  return results;
}

const values = (items) => (Array.isArray(items) ? items : Object.values(items ?? {}));
const each = (items, visit) => (map(items, visit), items);
const keep = (wanted) => (items, passes) => values(items).filter((item) => !iteratee(passes)(item) !== wanted);
const list = (items, visit) => (map(items, visit), values(items));
const find = (items, passes) => values(items).find(iteratee(passes));
const flatten = (items) => items.flat();

const rebuilt = (entryFor) => (object, change) => {
  const result = {};
  for (const [key, value] of Object.entries(object ?? {})) entryFor(result, key, value, iteratee(change)(value, key));
  return result;
};

function set(object, path, value) {
  const keys = keysIn(path);
  const holder = keys.slice(0, -1).reduce((inner, key) => (inner[key] ??= {}), object);
  holder[keys.at(-1)] = value;
  return object;
}

const isPlainObject = (value) =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function merge(target, ...sources) {
  for (const source of sources)
    for (const key of Object.keys(source ?? {}))
      if (isPlainObject(source[key]) && isPlainObject(target[key])) target[key] = merge({}, target[key], source[key]);
      else target[key] = source[key];
  return target;
}

const defaults = (target, ...sources) => Object.assign(target, ...sources.toReversed(), { ...target });
const flow =
  (...steps) =>
  (...args) =>
    steps.flat().reduce((given, step) => [step(...given)], args)[0];
const same = (value) => value;

/** `_(items).map(…).value()`: each method is the function of its name, on what is held. */
const chain = (held) =>
  new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...args) =>
          name === 'value' ? held : chain(require('lodash')[name](held, ...args)),
    },
  );

const sameAs = (fn, names) => Object.fromEntries(names.split(' ').map((name) => [name, fn]));

module.exports = Object.assign((held) => chain(held), {
  chain,
  get,
  set,
  map,
  flow,
  isPlainObject,
  flowRight: (...steps) => flow(steps.flat().toReversed()),
  flatMap: (items, change) => flatten(map(items, change)),
  reduce: (items, add, ...start) =>
    Object.entries(items ?? {}).reduce((total, [key, item]) => add(total, item, key), start[0]),
  every: (items, passes) => values(items).every(iteratee(passes)),
  some: (items, passes) => values(items).some(iteratee(passes)),
  findIndex: (items, passes) => values(items).findIndex(iteratee(passes)),
  sumBy: (items, size) => map(items, size).reduce((sum, one) => sum + one, 0),
  reject: keep(false),
  partition: (items, passes) => [keep(true)(items, passes), keep(false)(items, passes)],
  mapValues: rebuilt((result, key, _, changed) => (result[key] = changed)),
  mapKeys: rebuilt((result, _, value, key) => (result[key] = value)),
  keyBy: rebuilt((result, _, value, key) => (result[key] = value)),
  groupBy: rebuilt((result, _, value, key) => (result[key] = [value])),
  pickBy: rebuilt((result, key, value) => (result[key] = value)),
  omitBy: rebuilt((result, key, value) => (result[key] = value)),
  pick: (object, ...paths) => paths.flat().reduce((picked, path) => set(picked, path, get(object, path)), {}),
  omit(object, ...names) {
    const rest = { ...object };
    for (const name of names.flat()) rest[name] = undefined;
    return rest;
  },
  clone: (value) => (isPlainObject(value) ? { ...value } : value),
  castArray: (value) => (Array.isArray(value) ? value : [value]),
  defaultTo: (value, fallback) => value ?? fallback,
  compact: (items) => items.filter(Boolean),
  keys: (object) => Object.keys(object ?? {}),
  fromPairs: (pairs) => Object.fromEntries(pairs),
  partial: (fn, ...given) => fn.bind(undefined, ...given),
  bind: (fn, ...given) => fn.bind(...given),
  noop() {},
  isArray: Array.isArray,
  isString: (value) => typeof value === 'string',
  isFunction: (value) => typeof value === 'function',
  isBoolean: (value) => typeof value === 'boolean',
  isObject: (value) => (typeof value === 'object' && value !== null) || typeof value === 'function',
  isNil: (value) => value === undefined || value === null,
  isNull: (value) => value === null,
  isUndefined: (value) => value === undefined,
  ...sameAs(each, 'each forEach eachRight forEachRight forOwn forIn'),
  ...sameAs(keep(true), 'filter remove takeWhile'),
  ...sameAs(list, 'sortBy orderBy uniqBy dropWhile'),
  ...sameAs(find, 'find findLast findWhere minBy maxBy'),
  ...sameAs(values, 'values toArray'),
  ...sameAs(flatten, 'flatten flattenDeep'),
  ...sameAs((...lists) => flatten(lists), 'concat union unionBy'),
  ...sameAs((items) => items?.[0], 'first head'),
  ...sameAs((object) => Object.entries(object ?? {}), 'toPairs entries pairs'),
  ...sameAs(Object.assign, 'assign assignIn assignWith extend'),
  ...sameAs(merge, 'merge mergeWith'),
  ...sameAs(defaults, 'defaults defaultsDeep'),
  ...sameAs(same, 'identity cloneDeep toPlainObject memoize once debounce throttle'),
});
