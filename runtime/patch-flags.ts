import { fileURLToPath } from 'node:url';

/** Patches any supported Node. */
export const IMPORT_FLAGS = ['--import', new URL('./register.js', import.meta.url).href];

/** The best way to patch this Node. */
export const PATCH_FLAGS = Reflect.get(process.features, 'require_module')
  ? ['--require', fileURLToPath(new URL('./preload.cjs', import.meta.url))]
  : IMPORT_FLAGS;
