import { resolve } from 'node:path';
import { z } from 'zod';
import type { FolderSettings } from '../live/settings.js';
import { SETTINGS_SECTION } from './protocol.js';

const level = z.enum(['low', 'medium', 'high']);

const schema = z.object({
  enable: z.boolean().default(true),
  debounce: z.number().min(0).max(60_000).default(200),
  codeLens: z.enum(['all', 'stalls', 'off']).default('all'),
  minSeverity: level.optional(),
  minConfidence: level.optional(),
  deps: z.boolean().optional(),
  config: z.string().optional(),
  baseline: z.string().optional(),
});

export type EditorSettings = FolderSettings & Pick<z.output<typeof schema>, 'codeLens'>;

/** Editors spell "not set" as null or as empty text. Paths start from `folder`. */
export function settingsFrom(written: unknown, folder: string): EditorSettings {
  const given = Object.entries(written ?? {}).filter(([, value]) => value !== null && value !== '');
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (error) {
    const mistakes = error.issues.map(({ path, message }) => `${[SETTINGS_SECTION, ...path].join('.')}: ${message}`);
    return { ...settingsFrom({}, folder), mistake: `the editor's setting ${mistakes.join('; ')}` };
  }
  const { enable, debounce, codeLens, config, baseline, ...choices } = data;
  const paths = {
    ...(config && { config: resolve(folder, config) }),
    ...(baseline && { baseline: resolve(folder, baseline) }),
  };
  return { enable, debounce, codeLens, flags: { ...choices, ...paths } };
}
