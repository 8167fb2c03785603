/** Generated projects of 50,000 lines, whose edits have a known effect on the findings. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Edit } from '../edits.js';

export interface CheckedEdit extends Edit {
  /** A file that must then have this many diagnostics. */
  expected?: [file: string, count: number];
}

/** Writes the project, and gives its edits by number. */
type Layout = (folder: string) => (turn: number) => CheckedEdit;

const SERVICES = 25;
const RESOURCES = 20;

const routes = (name: string, limit: number): string => `import { Router } from 'express';
import * as service from '../services/${name}.js';
import { authenticated, handled } from '../middleware.js';

export const router = Router();
router.use(authenticated);

router.get('/', handled(async (req, res) => {
  const page = Math.min(Number(req.query.page) || 1, 100);
  res.json(await service.list({ owner: req.user.id, page, order: req.query.order }));
}));

router.get('/:id', handled(async (req, res) => {
  const found = await service.find(req.params.id);
  if (!found) return res.sendStatus(404);
  res.json(found);
}));

router.post('/', handled(async (req, res) => {
  const { title, tags = [] } = req.body;
  if (typeof title !== 'string' || title.length > ${limit}) return res.sendStatus(400);
  res.status(201).json(await service.create({ title, tags, owner: req.user.id }));
}));

router.patch('/:id', handled(async (req, res) => {
  const changed = await service.update(req.params.id, req.body);
  res.status(changed ? 200 : 404).json(changed);
}));

router.delete('/:id', handled(async (req, res) => {
  await service.remove(req.params.id, req.user);
  res.sendStatus(204);
}));
`;

const service = (name: string): string => `import { Store } from '../stores/${name}.js';

const PAGE_SIZE = 50;
const store = new Store('${name}');

const tidy = (text) => text.replace(/\\s+$/, '');

function present({ id, title, tags, createdAt }) {
  return { id, title, tags: tags.join(', '), createdAt: new Date(createdAt).toISOString() };
}

export async function list({ owner, page, order }) {
  const rows = await store.where((row) => row.owner === owner);
  rows.sort((a, b) => (order === 'oldest' ? a.createdAt - b.createdAt : b.createdAt - a.createdAt));
  return rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(present);
}

export async function find(id) {
  const [row] = await store.where((one) => one.id === id);
  return row && present(row);
}

export async function create({ title, tags, owner }) {
  const row = { title: tidy(title), tags: [...new Set(tags)], owner, createdAt: Date.now() };
  return present(await store.insert(row));
}

export async function update(id, changes) {
  const allowed = {};
  for (const key of ['state', 'colour']) {
    if (/^[a-z]{1,20}$/.test(changes[key])) allowed[key] = changes[key];
  }
  return (await store.update(id, allowed)) && find(id);
}

export async function remove(id, user) {
  const [row] = await store.where((one) => one.id === id);
  if (row?.owner !== user.id) throw new Error('${name} ' + id + ' is not yours');
  await store.update(id, { state: 'deleted' });
}
`;

const STORE = `import { randomUUID } from 'node:crypto';
import { pool } from '../database.js';

export class Store {
  constructor(table) {
    this.table = table;
  }

  async where(test) {
    const { rows } = await pool.query(\`select * from \${this.table}\`);
    return rows.filter(test);
  }

  async insert(row) {
    const stored = { ...row, id: randomUUID() };
    await pool.query(\`insert into \${this.table} values ($1)\`, [stored]);
    return stored;
  }

  async update(id, changes) {
    try {
      const { rowCount } = await pool.query(\`update \${this.table} set data = $2 where id = $1\`, [id, changes]);
      return rowCount > 0;
    } catch (error) {
      console.error(this.table, error.message);
      return false;
    }
  }
}
`;

const SUPPORT = {
  'package.json': '{ "private": true, "type": "module" }\n',
  'database.js': "import pg from 'pg';\n\nexport const pool = new pg.Pool();\n",
  'middleware.js': `export const handled = (handler) => (req, res, next) => handler(req, res).catch(next);

export function authenticated(req, res, next) {
  const [, token] = /^Bearer (\\w{32})$/.exec(req.headers.authorization ?? '') ?? [];
  if (!token) return res.sendStatus(401);
  req.user = { id: token };
  next();
}
`,
};

const server = (names: string[]): string =>
  [
    "import express from 'express';",
    ...names.map((name) => `import { router as ${name} } from './routes/${name}.js';`),
    'const app = express();',
    'app.use(express.json());',
    ...names.map((name) => `app.use('/${name}', ${name});`),
    'app.listen(3000);\n',
  ].join('\n');

/**
 * The same resources, shared among this many packages. Each edit sets a route's length limit to a number that it never
 * had, so no cache knows the text, and by turns raises and clears the finding in the service that the route calls.
 */
const generated =
  (packages: number): Layout =>
  (folder) => {
    const total = SERVICES * RESOURCES;
    const homeOf = (resource: number): string => join(folder, `service${resource % packages}`);
    const write = (file: string, text: string): void => {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    };
    const resources = Array.from({ length: total }, (_, index) => index);
    for (const resource of resources) {
      const name = `things${resource}`;
      // One in twenty has a finding from the start.
      const texts = { routes: routes(name, resource % 20 ? 200 : 90_000), services: service(name), stores: STORE };
      for (const [layer, text] of Object.entries(texts)) write(join(homeOf(resource), layer, `${name}.js`), text);
    }
    for (const first of resources.slice(0, packages)) {
      const names = resources.filter((one) => homeOf(one) === homeOf(first)).map((one) => `things${one}`);
      for (const [file, text] of Object.entries({ ...SUPPORT, 'server.js': server(names) }))
        write(join(homeOf(first), file), text);
    }
    return (turn) => {
      const [resource, raises] = [((turn >> 1) * 7) % SERVICES, turn % 2 === 0];
      const file = (layer: string): string => join(homeOf(resource), layer, `things${resource}.js`);
      const text = routes(`things${resource}`, (raises ? 50_000 : 201) + turn);
      return { file: file('routes'), text, expected: [file('services'), Number(raises)] };
    };
  };

export const LAYOUTS: Record<string, Layout> = { services: generated(SERVICES), single: generated(1) };
