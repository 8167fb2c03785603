import { z } from 'zod';
import type { Advisory } from '../advisory.js';
import type { Ignore } from './result.js';

const ignore = z.strictObject({
  // npm's own tools know an advisory by a bare number.
  id: z.union([z.string().trim().min(1), z.int()]).transform(String),
  reason: z.string().trim().min(1, 'say why it is ignored'),
  until: z.iso.date('must be a date such as 2027-01-31').optional(),
  path: z.string().trim().min(1).optional(),
});

/** The `triage` key of the config. */
export const triageConfig = z.strictObject({ ignore: z.array(ignore).default([]) });

export const hasEnded = ({ until }: Ignore, now: Date): boolean =>
  until !== undefined && until < now.toISOString().slice(0, 10);

export function isAbout({ id }: Ignore, advisory: Pick<Advisory, 'id' | 'aliases'>): boolean {
  const wanted = (/^\d+$/.test(id) ? `NPM-${id}` : id).toLowerCase();
  return [advisory.id, ...advisory.aliases].some((each) => each.toLowerCase() === wanted);
}

/** pnpm prints its paths from `.`, and they may be pasted as they are. */
export const namesOnPath = (path: string): string[] =>
  path
    .split('>')
    .map((name) => name.trim())
    .filter((name) => name !== '.');
