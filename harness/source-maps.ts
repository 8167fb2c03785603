/** A finding in TypeScript can be seen to run only through a source map, which many projects do not build. */
import { lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ts } from '../analyzer/typescript.js';

/** Switches them on in the configs of a package's copy, before anything has run there. */
export function askForSourceMaps(folder: string): void {
  for (const name of readdirSync(folder).filter((one) => /^tsconfig\b.*\.json$/.test(one))) {
    const path = join(folder, name);
    if (!lstatSync(path).isFile()) continue;
    const { config, error } = ts.parseConfigFileTextToJson(path, readFileSync(path, 'utf8'));
    if (error) continue;
    // The rest would lead a map away from the sources, or may not stand beside `sourceMap`.
    const wanted = { sourceMap: true, inlineSourceMap: false, sourceRoot: null, mapRoot: null };
    writeFileSync(path, JSON.stringify({ ...config, compilerOptions: { ...config.compilerOptions, ...wanted } }));
  }
}
