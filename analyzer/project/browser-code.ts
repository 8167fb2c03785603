import { isBuiltin } from 'node:module';
import type { SourceModule } from './modules.js';

const BROWSER_GLOBAL = /^(?:window|document|navigator)$/;
const VIEW_PACKAGE =
  /^(?:react(?:-dom|-router.*|-i18next)?|preact|vue|svelte|jquery|mobx.*|styled-components|@angular\/.*)$/;
const SERVER_PACKAGE = /^(?:express|koa|fastify|hono|connect|next|ws|socket\.io|@(?:nestjs|hapi|trpc|apollo)\/.*)$/;

/** Whether a file uses the browser's globals or a view library, and nothing of a server's. A bundle's `require` is its own, and does not count. */
export function isForBrowsers(module: SourceModule | undefined): boolean {
  const functions = module?.ir.functions ?? [];
  const usesBrowser = functions.some(({ code }) =>
    code.some((made) => made.op === 'global' && BROWSER_GLOBAL.test(made.name)),
  );
  const usesViews = functions[0]?.code.some((made) => made.op === 'import' && VIEW_PACKAGE.test(made.specifier));
  if (!(usesBrowser || usesViews) || functions.some(({ params }) => /^req(?:uest)?,res/.test(params.join())))
    return false;
  return !functions[0]?.code.some(
    (made) => made.op === 'import' && (isBuiltin(made.specifier) || SERVER_PACKAGE.test(made.specifier)),
  );
}
