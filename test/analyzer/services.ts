/** Arbitrary services, each of whose routes is known to be at fault or not. */
import fc from 'fast-check';

/** Code that every route of a service shares, so that an analysis which merges calls or instances mixes them up. */
const SHARED = [
  'function same(text) { return text; }',
  'function put(target, text) { target.text = text; return target; }',
  'function ping(text, turns) { return turns > 0 ? pong(text, turns) : text; }',
  'function pong(text, turns) { return ping(text, turns - 1); }',
  'function later(text, done) { return done(text); }',
  'function* each(...items) { for (const item of items) yield item; }',
  'class Box { constructor(text) { this.text = text; } open() { return this.text; } }',
  'class Holder { constructor(service) { this.service = service; } call(text) { return this.service.run(text); } }',
  'function compile(text) { return new RegExp(text); }',
];

/** Expressions that give back the value X. */
const PASSAGES = [
  'same(X)',
  'put({}, X).text',
  'ping(X, Math.random() * 9)',
  'pong(X, Math.random() * 9)',
  'later(X, (text) => text)',
  '[...each(X)][0]',
  'new Box(X).open()',
  "new Map([['key', X]]).get('key')",
  '(await Promise.resolve(X))',
];
const SHARED_NAMES = 'same, put, ping, pong, later, each, Box, Holder, compile';

export interface Route {
  name: string;
  passages: string[];
  /** `own` and `shared` say where the regex is compiled. */
  sink: 'own' | 'shared' | 'none';
  takesInput: boolean;
}

export interface Service {
  routes: Route[];
  /** Sort keys: for the functions, for the routes, and for the names of the files. */
  order: { functions: number[]; routes: number[]; files: number[] };
}

export const MOST_ROUTES = 40;

const anyRoute = fc.record({
  passages: fc.array(fc.constantFrom(...PASSAGES), { maxLength: 4 }),
  sink: fc.constantFrom('own', 'shared', 'none'),
  takesInput: fc.boolean(),
});

const named = (prefix: string) => (routes: Omit<Route, 'name'>[]) =>
  routes.map((route, index): Route => ({ ...route, name: `${prefix}${index}` }));

export const isFaulty = ({ sink, takesInput }: Omit<Route, 'name'>) => takesInput && sink !== 'none';

const many = { minLength: 1, maxLength: MOST_ROUTES / 2, size: 'max' } as const;

export const routes = fc
  .array(anyRoute, many)
  .filter((list) => list.some(isFaulty))
  .map(named('r'));

export const harmlessRoutes = fc
  .array(
    anyRoute.filter((route) => !isFaulty(route)),
    many,
  )
  .map(named('h'));

const places = Array.from({ length: MOST_ROUTES }, (_, index) => index);
const permutation = fc.shuffledSubarray(places, { minLength: MOST_ROUTES });
export const order = fc.record({ functions: permutation, routes: permutation, files: permutation });

const sorted = <T>(items: T[], keys: number[]) => keys.flatMap((key) => items.slice(key, key + 1));

export function filesOf({ routes, order }: Service): Record<string, string> {
  const fileOf = (route: Route) => `${order.files[routes.indexOf(route)]}-${route.name}.js`;
  const mounted = sorted(routes, order.routes);
  return {
    'shared.js': [...sorted(SHARED, order.functions), `module.exports = { ${SHARED_NAMES} };`].join('\n'),
    'app.js': [
      "const app = require('express')();",
      ...mounted.map((route) => `app.use('/${route.name}', require('./${fileOf(route)}'));`),
    ].join('\n'),
    ...Object.fromEntries(mounted.map((route) => [fileOf(route), moduleOf(route)])),
  };
}

function moduleOf({ name, passages, sink, takesInput }: Route): string {
  const text = passages.reduce((inner, form) => form.replace('X', inner), takesInput ? 'req.query.q' : `'${name}'`);
  const work = { own: `new RegExp(${name})`, shared: `compile(${name})`, none: `${name}.length` }[sink];
  return `const { ${SHARED_NAMES} } = require('./shared');
class Controller extends Holder { constructor() { super({ run: (${name}) => ${work} }); } }
const controller = new Controller();
module.exports = require('express').Router().get('/', async (req, res) => res.json(controller.call(${text})));`;
}

const times = (count: number, line: (index: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, index) => line(index)).join(separator);

/**
 * Structures of any size. Each defines `run`, and leads its argument to `sink` by the longest way, or as the last of
 * many. All the other ways are harmless.
 */
export const STRUCTURES: Record<string, (size: number) => string> = {
  'a chain of calls': (size) => `const run = (text) => f0(text);
${times(size, (i) => `function f${i}(text) { return f${i + 1}(text); }`)}
function f${size}(text) { return sink(text); }`,
  'a ring of calls': (size) => `const run = (text) => f0('a', text);
${times(size, (i) => `function f${i}(a, b) { return f${i + 1}(a, b); }`)}
function f${size}(a, b) { return Math.random() < 0.5 ? f0(b, a) : sink(a); }`,
  'a chain of variables': (size) => `function run(v0) {
${times(size, (i) => `const v${i + 1} = v${i}.trim();`)}
return sink(v${size}); }`,
  'objects inside each other': (size) => `function run(text) { let box = text;
${times(size, () => 'box = { inner: box };')}
${times(size, () => 'box = box.inner;')}
return sink(box); }`,
  'wrappers around a function': (size) => `const wrap = (inner) => (text) => inner(text);
let run = sink;
${times(size, () => 'run = wrap(run);')}`,
  'a line of subclasses': (size) => `class C0 { run(text) { return sink(text); } }
${times(size, (i) => `class C${i + 1} extends C${i} { run(text) { return super.run(text); } }`)}
const run = (text) => new C${size}().run(text);`,
  'a table of functions': (size) => `const table = { ${times(size, (i) => `k${i}: (text) => text + ${i},`)} sink };
const run = (text) => table[process.env.MODE](text);`,
  'a list of listeners': (size) => `const bus = new (require('events'))();
${times(size, (i) => `bus.on('text', (text) => text + ${i});`)}
bus.on('text', sink);
const run = (text) => bus.emit('text', text);`,
  'a list of values': (size) => `const run = (text) => [${times(size, (i) => `'v${i}',`)} text].map(sink);`,
  'the cases of a switch': (size) => `function run(text) { let chosen; switch (process.env.MODE) {
${times(size, (i) => `case 'm${i}': chosen = { text: 'v${i}' }; break;`)}
default: chosen = { text }; }
return sink(chosen.text); }`,
  'callers of one helper': (size) => `const helper = (job) => sink(job.text);
function run(text) {
${times(size, (i) => `helper({ text: 'v${i}', other${i}: text });`)}
helper({ text }); }`,
  'a tree of calls': (size) => `const run = (text) => f0({ text });
${times(size, (i) => `function f${i}(job) { f${i + 1}({ text: 'a', was: job }); f${i + 1}({ text: job.text }); }`)}
function f${size}(job) { return sink(job.text); }`,
  'a recursion that turns its arguments': (
    size,
  ) => `const run = (text) => turn(${times(size, () => "'a'", ', ')}, text);
function turn(${times(size + 1, (i) => `p${i}`, ', ')}) {
  return Math.random() < 0.5 ? sink(p0) : turn(${times(size, (i) => `p${i + 1}`, ', ')}, p0);
}`,
  'a loop that shifts its variables': (size) => `function run(text) { let ${times(size, (i) => `v${i} = 'a'`, ', ')};
const v${size} = text;
while (Math.random() < 0.5) { ${times(size, (i) => `v${i} = v${i + 1};`)} }
return sink(v0); }`,
};

/** The sink is on the first line. */
export const plantedIn = (structure: string) => `function sink(text) { return new RegExp(text); }
${structure}
require('express')().get('/', (req, res) => res.json(run(req.query.q)));`;
