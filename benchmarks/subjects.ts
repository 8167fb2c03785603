/** The real servers from npm that the benchmarks of speed scan. */
import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unpacked } from './third-party.js';

/** The headline: most users have one package. */
export const SERVERS: Record<string, string> = {
  'unleash-server': 'unleash-server@8.2.0',
  'parse-server': 'parse-server@8.2.0',
  '@directus/api': '@directus/api@26.0.1',
  n8n: 'n8n@2.41.3',
};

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
  ...Object.values(SERVERS),
  '@actual-app/sync-server@25.6.0',
  '@keystone-6/core@6.5.1',
  '@medusajs/medusa@1.20.11',
  '@strapi/core@5.12.0',
  '@vendure/core@3.8.2',
  'apostrophe@4.15.0',
  'kuzzle@2.56.0',
  'meshcentral@1.1.55',
  'pm2@6.0.5',
  'sails@1.5.14',
  'signalk-server@2.38.0',
];

/** Servers side by side as the services of one repository, for growth and memory. Each holds the one before it. */
const REPOSITORIES: Record<string, string[]> = { small: SMALL, medium: MEDIUM, large: LARGE };

/** `others`: what else the benchmark would have taken. */
export function specsOf(subject: string, others: string[] = []): string[] {
  const server = SERVERS[subject];
  const specs = server ? [server] : REPOSITORIES[subject];
  if (specs) return specs;
  const names = [...Object.keys(SERVERS), ...Object.keys(REPOSITORIES), ...others];
  throw new Error(`no subject is called ${subject}: choose from ${names.join(', ')}`);
}

/** A copy, since the benchmarks edit it. */
export async function assemble(specs: string[], folder: string): Promise<void> {
  for (const spec of specs) {
    const source = await unpacked(spec);
    cpSync(source, specs.length === 1 ? folder : join(folder, basename(source)), { recursive: true });
  }
}
