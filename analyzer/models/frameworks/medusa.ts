/** Medusa 2: routes that are files, behind one table of middleware. */
import type { BodyLimit, Row } from '../row.js';
import { DEFAULT_BODY_BYTES } from './express.js';

export const MEDUSA_HTTP = '@medusajs/{medusa,framework,framework/http}';

export const MEDUSA_LIMIT: BodyLimit = {
  name: "Medusa's bodyParser",
  option: '0.bodyParser.sizeLimit',
  bytes: DEFAULT_BODY_BYTES,
  format: 'json',
};

export const MEDUSA: Row[] = [
  { api: `${MEDUSA_HTTP}:defineMiddlewares`, flows: ['0 -> result'] },
  { api: '@medusajs/framework/zod:', is: 'zod:' },
];
