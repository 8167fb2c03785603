/** Astro: endpoints, the scripts of pages, middleware and actions. */
import { resolve } from 'node:path';
import { Module } from '../evaluate/code.js';
import { objectOf } from '../evaluate/collections.js';
import { fieldAt, fieldsOf } from '../evaluate/constants.js';
import { limitAt } from '../evaluate/limits.js';
import type { Machine } from '../evaluate/machine.js';
import { requestValue } from '../evaluate/request.js';
import type { Value } from '../evaluate/values.js';
import { Obj } from '../evaluate/values.js';
import { ACTION_LIMIT, ASTRO_CONTEXT } from '../models/frameworks/astro.js';
import type { SourceModule } from '../project/modules.js';
import { conform, shapeOf } from '../schemas/conform.js';
import { byConvention, urlOf } from './conventions.js';
import type { Conventions } from './conventions.js';
import type { Framework } from './framework.js';
import { closureIn, stepAt } from './framework.js';

const ENDPOINT_FILE = /^src\/pages((?:\/[^_/][^/]*)+?)\.[jt]s$/;
const MIDDLEWARE_FILE = /^src\/middleware(?:\/index)?\.[jt]s$/;
const ACTIONS_FILE = /^src\/actions(?:\/index)?\.[jt]s$/;

export const astro: Framework = (m) => byConvention(m, 'astro', ['astro'], { read: (files) => read(m, files) });

const urlOfPage = (name: string): string => urlOf(name.replace(/\/index$/, ''));

function read(m: Machine, files: Conventions): void {
  const config = files.config(/^astro\.config\.[cm]?[jt]s$/);
  const output = fieldAt(config, 'output');
  // What is rendered when the site is built takes no requests.
  const isOnDemand = (module: Module): boolean => {
    const prerender = files.exportOf(module, 'prerender');
    return prerender === undefined
      ? output !== undefined && output !== 'static' && output !== 'hybrid'
      : prerender !== true;
  };
  for (const [module] of files.files(MIDDLEWARE_FILE))
    files.serve(module, [files.exportOf(module, 'onRequest')], {
      kind: 'middleware',
      first: true,
      isPart: true,
      params: [ASTRO_CONTEXT, 'fetch#Next:'],
    });
  for (const [module, name = ''] of files.files(ENDPOINT_FILE))
    if (isOnDemand(module)) files.serveMethods(module, 'ALL', { paths: [urlOfPage(name)], params: [ASTRO_CONTEXT] });
  for (const name of m.project.files
    .glob(['src/pages/**/*.astro'], { cwd: m.unit.folder })
    .filter((one) => !one.includes('/_'))) {
    const path = resolve(m.unit.folder, name);
    const source = m.project.isIgnored(path) ? undefined : m.project.modules.frontMatterOf(path);
    const page = source && runPage(m, source, m.unknown());
    if (!page || !isOnDemand(page)) continue;
    const render = stepAt(m, page.code(0).site, () => void runPage(m, source, requestValue(m, ASTRO_CONTEXT)));
    const paths = [urlOfPage(name.slice('src/pages'.length, -'.astro'.length))];
    files.serve(page, [render], { kind: 'route', paths });
  }
  for (const [module] of files.files(ACTIONS_FILE))
    serveActions(m, files, module, files.exportOf(module, 'server'), '', config);
}

/** A page's script runs anew for each request. */
function runPage(m: Machine, source: SourceModule, context: Value): Module {
  const page = new Module(source);
  page.exports = m.object();
  page.record = objectOf(m, { exports: page.exports });
  page.context = objectOf(m, { Astro: context });
  m.loader.runTopLevel(page);
  return page;
}

function serveActions(
  m: Machine,
  files: Conventions,
  module: Module,
  actions: Value,
  prefix: string,
  config: Value,
): void {
  for (const [name, { value, site = module.code(0).site }] of actions instanceof Obj ? fieldsOf(actions) : []) {
    const handler = closureIn(fieldAt(value, 'handler'));
    if (!handler) {
      serveActions(m, files, module, value, `${prefix}${name}.`, config);
      continue;
    }
    const step = stepAt(m, handler.site, () => {
      const input = conform(m, requestValue(m, 'astro#Input:'), shapeOf(m, fieldAt(value, 'input')));
      return m.call(handler, [input, requestValue(m, ASTRO_CONTEXT)]);
    });
    const limits = limitAt(ACTION_LIMIT, { site, args: [config], receiver: undefined });
    files.serve(module, [step], { kind: 'route', methods: ['POST'], paths: [`/_actions/${prefix}${name}`], limits });
  }
}
