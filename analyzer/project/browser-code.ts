import { isBuiltin } from 'node:module';
import type { SourceModule } from './modules.js';

const BROWSER_GLOBAL = /^(?:window|document|navigator)$/;
const VIEW_PACKAGE =
  /^(?:react(?:-dom|-router.*|-i18next)?|preact|vue|svelte|jquery|mobx.*|styled-components|@angular\/.*)$/;
const SERVER_PACKAGE =
  /^(?:express|koa|fastify|hono|connect|next|ws|socket\.io|@(?:nestjs|hapi|trpc|apollo|react-router)\/.*)$/;

/** Whether a file uses the browser's globals or a view library, and nothing of a server's. A bundle's `require` is its own, and does not count. */
export function isForBrowsers(module: SourceModule | undefined): boolean {
  const { functions = [], globals = [], imports = [] } = module?.ir ?? {};
  if (!globals.some((name) => BROWSER_GLOBAL.test(name)) && !imports.some((name) => VIEW_PACKAGE.test(name)))
    return false;
  if (functions.some(({ params }) => /^req(?:uest)?,res/.test(params.join()))) return false;
  return !imports.some((specifier) => isBuiltin(specifier) || SERVER_PACKAGE.test(specifier));
}

/** In Next.js's pages router the directive means nothing, and such a page still has its work on the server. */
export const isClientComponent = ({ ir, text }: SourceModule): boolean =>
  ir.functions[0]?.directives.includes('use client') === true && !text().includes('getServerSideProps');
