// The entry for `node --import ehp-scan/register`.
import { install, settingsToInstall } from './install.js';

const settings = settingsToInstall();
if (settings) install(settings, settings.enforce ? await import('./enforce/enforce.js') : undefined);
