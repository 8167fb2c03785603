/** Real servers from npm, put side by side as the services of one repository. Each size holds the one before it. */
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unpacked } from '../third-party.js';

const SMALL = ['verdaccio@6.1.6'];
const MEDIUM = [
  ...SMALL,
  '@node-red/editor-api@4.0.9',
  '@node-red/nodes@4.0.9',
  '@node-red/runtime@4.0.9',
  'payload@2.32.3',
  'thelounge@4.5.2',
];
const LARGE = [
  ...MEDIUM,
  '@actual-app/sync-server@25.6.0',
  '@directus/api@26.0.1',
  '@keystone-6/core@6.5.1',
  '@medusajs/medusa@1.20.11',
  '@strapi/core@5.12.0',
  '@vendure/core@3.8.2',
  'apostrophe@4.15.0',
  'kuzzle@2.56.0',
  'meshcentral@1.1.55',
  'n8n@2.41.3',
  'parse-server@8.2.0',
  'pm2@6.0.5',
  'sails@1.5.14',
  'signalk-server@2.38.0',
  'unleash-server@8.2.0',
];

export const SIZES = { small: SMALL, medium: MEDIUM, large: LARGE };

export type Size = keyof typeof SIZES;

/** A copy, since the benchmark edits it. */
export async function assemble(size: Size, folder: string): Promise<void> {
  for (const spec of SIZES[size]) {
    const source = await unpacked(spec);
    cpSync(source, join(folder, basename(source)), { recursive: true });
  }
}
