// The entry for `node --import ehp-scan/register`.
import { install, settingsToInstall } from './install.js';

const settings = settingsToInstall();
if (settings) {
  const enforcer = settings.enforce ? await import('./enforce/enforce.js') : undefined;
  install(settings, enforcer, settings.guard || enforcer ? await import('./guard/guard.js') : undefined);
}
