/** The fields that several formats share. Sources leave out or null almost anything, so only an id is required. */
import { z } from 'zod';
import { ADVISORY_SEVERITIES, type AdvisorySeverity } from '../advisory.js';

/** An id or a package's name. */
export const name = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cs}]{1,300}$/u, 'expected a name of 1 to 300 printable characters');

export const text = z
  .string()
  .nullish()
  .transform((value) => value?.trim() ?? '');

export function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** NVD and CVE write UTC without saying so. */
export function toInstant(value: string): string | null {
  const time = Date.parse(/T\d[\d:.]*$/.test(value) ? `${value}Z` : value);
  return Number.isNaN(time) ? null : new Date(time).toISOString();
}

export const instant = text.transform(toInstant);

export const severity = text.transform((label): AdvisorySeverity | null => {
  const level = label.toLowerCase().replace('moderate', 'medium');
  return ADVISORY_SEVERITIES.find((known) => known === level) ?? null;
});

/** CWE ids come as a list, as one string with commas, and as a list inside a string. */
export const cwesIn = (value: unknown): string[] => [...new Set(JSON.stringify(value ?? '').match(/CWE-\d+/g))];

export const ghsaIn = (value: string): string[] => value.match(/GHSA(-[a-z0-9]{4}){3}/)?.slice(0, 1) ?? [];

/** Only a web address may become a link. */
export const webAddress = text.transform((url) => (/^https?:\/\/\S+$/.test(url) ? url : null));
