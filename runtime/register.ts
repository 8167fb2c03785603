// The entry for `node --import ehp-scan/register`.
import { isMainThread } from 'node:worker_threads';
import { install } from './install.js';
import { installedRuntime } from './installed.js';
import { readSettings, SettingsError } from './settings.js';

// Workers inherit the flag, but they are where long work belongs.
if (isMainThread && !installedRuntime()) {
  try {
    await install(readSettings(process.env));
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    console.error(`ehp-scan: ${error.message}`);
    process.exit(2);
  }
}
