import { isBuiltin } from 'node:module';
import type { SourceModule } from './modules.js';

const BROWSER_GLOBAL = /^(?:window|document|navigator)$/;
const SERVER_PACKAGE = /^(?:express|koa|fastify|hono|connect|next|ws|socket\.io|@(?:nestjs|hapi|trpc|apollo)\/.*)$/;

/** Whether a file uses the browser's globals and nothing of a server's. A bundle's `require` is its own, and does not count. */
export function isForBrowsers(module: SourceModule | undefined): boolean {
  const functions = module?.ir.functions ?? [];
  const usesBrowser = functions.some(({ code }) =>
    code.some((made) => made.op === 'global' && BROWSER_GLOBAL.test(made.name)),
  );
  if (!usesBrowser || functions.some(({ params }) => /^req(?:uest)?,res/.test(params.join()))) return false;
  return !functions[0]?.code.some(
    (made) => made.op === 'import' && (isBuiltin(made.specifier) || SERVER_PACKAGE.test(made.specifier)),
  );
}
