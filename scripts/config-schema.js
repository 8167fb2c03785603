// Writes config.schema.json from the schema that checks a configuration. Run it as `npm run docs:schema`.
import { writeFileSync } from 'node:fs';
import { jsonSchema } from '../dist/config/schema.js';

writeFileSync(new URL('../config.schema.json', import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
