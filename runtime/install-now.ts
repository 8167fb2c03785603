// What register.ts does, with no `await`, so that it can be required.
import { createRequire } from 'node:module';
import { install, settingsToInstall, type Enforcer, type Guard } from './install.js';

const require = createRequire(import.meta.url);
const settings = settingsToInstall();
if (settings) {
  const enforcer = settings.enforce ? (require('./enforce/enforce.js') as Enforcer) : undefined;
  install(settings, enforcer, settings.guard || enforcer ? (require('./guard/guard.js') as Guard) : undefined);
}
