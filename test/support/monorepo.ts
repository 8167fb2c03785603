const service = (name: string, limit: string) => `
const express = require('express');
const { tidy } = require('text');
const app = express();
app.post('/${name}', express.json({ limit: ${limit} }), (req, res) => res.send(tidy(req.body.name)));
app.listen(3000);
`;

/** Two services that reach one slow regex in a library that they share. */
export const MONOREPO = {
  'package.json': '{ "name": "shop", "private": true, "workspaces": ["services/*", "libs/*"] }',
  'libs/text/package.json': '{ "name": "text" }',
  'libs/text/index.js': String.raw`exports.tidy = (text) => text.replace(/\s+$/, '');`,
  'services/orders/package.json': '{ "name": "orders" }',
  'services/orders/limit.json': '{ "body": "100kb" }',
  'services/orders/index.js': service('orders', "require('./limit.json').body"),
  'services/users/package.json': '{ "name": "users" }',
  'services/users/index.js': service('users', "'100kb'"),
};

export const SAFE_TIDY = 'exports.tidy = (text) => text.trimEnd();';
