// The entry for `node --require ehp-scan/register`, on a Node that can require ES modules. `--import` makes Node start
// a CommonJS script from a promise callback, which reorders its first ticks and promises; this does not.
import { createRequire } from 'node:module';
import { install, settingsToInstall, type Enforcer, type Guard } from './install.js';

const require = createRequire(import.meta.url);
const settings = settingsToInstall();
if (settings) {
  const enforcer = settings.enforce ? (require('./enforce/enforce.js') as Enforcer) : undefined;
  install(settings, enforcer, settings.guard || enforcer ? (require('./guard/guard.js') as Guard) : undefined);
}
