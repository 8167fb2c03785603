import { z } from 'zod';
import { readText } from '../analyzer/text.js';

const place = z.object({ file: z.string(), line: z.int().positive() });
const release = z.object({ version: z.string(), locations: z.array(place).min(1) });
const labelledCase = release.extend({ package: z.string(), kind: z.string(), fixed: release.nullish() });

export type Place = z.infer<typeof place>;
export type Case = z.infer<typeof labelledCase>;

export function readCases(file: string): Case[] {
  const parsed = z
    .array(labelledCase)
    .min(1)
    .safeParse(JSON.parse(readText(file)));
  if (!parsed.success) throw new Error(`${file} is no list of cases:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}
