/** Medusa 2: each `route` file under `api/` exports its methods, and `middlewares` says what runs before them. */
import { matcherFor } from '../evaluate/computed.js';
import { fieldAt, singlesIn } from '../evaluate/constants.js';
import { get, set } from '../evaluate/fields.js';
import { grant } from '../evaluate/identity.js';
import { limitAt } from '../evaluate/limits.js';
import type { Hook, Machine } from '../evaluate/machine.js';
import { methodsIn, pathsIn } from '../evaluate/registrations.js';
import { HOLE, Obj } from '../evaluate/values.js';
import type { Value } from '../evaluate/values.js';
import { EXPRESS_HANDLER } from '../models/frameworks/express.js';
import { MEDUSA_HTTP, MEDUSA_LIMIT } from '../models/frameworks/medusa.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { byConvention, METHODS, urlOf } from './conventions.js';
import type { Conventions } from './conventions.js';
import { stepAt } from './framework.js';
import type { Framework } from './framework.js';

const ROUTE_FILE = /^(?:src|dist)\/api((?:\/[^_/][^/]*)*)\/route\.[jt]s$/;
const MIDDLEWARES_FILE = /^(?:src|dist)\/api\/middlewares\.[jt]s$/;

/** One row of the table of middleware. */
interface Entry {
  row: Obj;
  takes: (method: string, path: string) => boolean;
}

/** Makes the middleware that leaves a part of the request, once it fits the schema, under other names. */
const validating =
  (part: string, names: string[]): Hook =>
  (m, { args: [schema] }) =>
    m.native((_, { args: [request, , next] }) => {
      const data = conform(m, get(m, request, part), shapeOf(m, schema));
      for (const name of names) set(m, request, name, data);
      return m.call(next, []);
    });

export const medusa: Framework = (m) => ({
  ...byConvention(m, 'medusa', ['@medusajs/framework'], { read: (files) => read(m, files) }),
  hooks: {
    [`${MEDUSA_HTTP}:validateAndTransformBody`]: validating('body', ['validatedBody']),
    [`${MEDUSA_HTTP}:validateAndTransformQuery`]: validating('query', ['validatedQuery', 'filterableFields']),
  },
});

function read(m: Machine, files: Conventions): void {
  const isSource = (path: string): boolean => m.project.resolver.runnable(path) === path;
  const config = files.exportOf(files.files(MIDDLEWARES_FILE, isSource)[0]?.[0], 'default');
  const entries = singlesIn([fieldAt(config, 'routes') ?? config]).flatMap(entryOf);
  for (const [module, folders = ''] of files.files(ROUTE_FILE, isSource)) {
    const [path, { site }] = [urlOf(folders), module.code(0)];
    const isForAdmins = /^\/admin(?:\/|$)/.test(path) && files.exportOf(module, 'AUTHENTICATE') !== false;
    for (const method of METHODS.filter((name) => files.exportOf(module, name))) {
      const rows = entries.filter(({ takes }) => takes(method, path)).map(({ row }) => row);
      const sized = rows.find((row) => fieldAt(row, 'bodyParser'));
      const login = isForAdmins ? stepAt(m, site, () => void grant(m, 'admin')) : undefined;
      files.serve(module, [login, ...rows.map((row) => fieldAt(row, 'middlewares')), files.exportOf(module, method)], {
        kind: 'route',
        methods: [method],
        paths: [path],
        limits: sized && limitAt(MEDUSA_LIMIT, { site: sized.site, args: [sized], receiver: undefined }),
        ...EXPRESS_HANDLER,
      });
    }
  }
}

const withoutNames = (path: string): string => path.replace(/:\w+/g, ':');

/** A row with no method holds for all that is under its path, as with `app.use`. */
function entryOf(row: Value): Entry[] {
  if (!(row instanceof Obj)) return [];
  const named = singlesIn([fieldAt(row, 'methods') ?? fieldAt(row, 'method')]).map(String);
  const methods = methodsIn(named);
  const matchers = pathsIn([fieldAt(row, 'matcher')])
    .flatMap((path) => (named.length > 0 ? [path] : [path, `${path}/*`]))
    .map((path) => matcherFor(withoutNames(path).replaceAll('*', HOLE)));
  const takes: Entry['takes'] = (method, path) =>
    (methods.includes('ALL') || methods.includes(method)) && matchers.some((matches) => matches(withoutNames(path)));
  return [{ row, takes }];
}
