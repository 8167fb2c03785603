import { readFile } from 'node:fs/promises';
import { InputError } from '../analyzer/errors.js';
import { LEVELS, type Level } from '../analyzer/result.js';
import { decoderFor } from '../analyzer/text.js';
import { visibleJson } from '../reports/escape.js';
import { parseTypedJson } from '../disk/typed-json.js';
import { causeOf, writeWhole } from '../disk/write.js';

/** An accepted finding. It holds no line number, so moving code leaves the file as it is. */
export interface BaselineEntry {
  /** From the root of the repository. */
  file: string;
  rule: string;
  severity: Level;
  /** Those that reach it, as `[package, name]`. */
  lifelines: [string, string][];
  shape: string;
  fingerprint: string;
  /** A short hash of each step of its path, to tell later which step has changed. */
  steps: string;
}

/** An accepted gap: a file that is skipped, or a question in it that is undecided. */
export interface BaselineGap {
  file: string;
  /** Without its numbers, which change as the code moves. */
  reason: string;
}

export interface Baseline {
  findings: BaselineEntry[];
  gaps?: BaselineGap[];
}

const VERSION = 1;

/** Throws an InputError for a file that is missing or damaged: neither ever counts as an empty baseline. */
export const readBaseline = async (path: string): Promise<Baseline> => parsed(path, await textOf(path));

const CONFLICT = /^<{7}.*\r?\n([^]*?)^(?:\|{7}[^]*?^)?={7}\r?\n([^]*?)^>{7}.*\n?/gm;

/** The baseline in a file or, if that holds a merge conflict, the one on each side. */
export async function readSides(path: string): Promise<[Baseline, Baseline?]> {
  const text = await textOf(path);
  const [ours, theirs] = [text.replace(CONFLICT, '$1'), text.replace(CONFLICT, '$2')];
  if (ours === text) return [await parsed(path, text)];
  return [await parsed(path, withCommas(ours)), await parsed(path, withCommas(theirs))];
}

/** A merge joins lines, and so may leave a comma too many or too few between them. */
const withCommas = (text: string): string =>
  text.replace(/\},?(\s*\n\s*)([{\]])/g, (_, gap, next) => `}${next === '{' ? ',' : ''}${gap}${next}`);

async function textOf(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    const hint = error.code === 'ENOENT' ? ' (--update-baseline creates it)' : '';
    throw new InputError(`cannot read the baseline ${path}: ${causeOf(error)}${hint}`, { cause: error });
  });
  return decoderFor(bytes).decode(bytes);
}

async function parsed(path: string, text: string): Promise<Baseline> {
  const damaged = (cause: string): InputError =>
    new InputError(`the baseline ${path} is damaged: ${cause}. Mend it, or delete it and run --update-baseline`);

  if (/^<{7}/m.test(text))
    throw new InputError(
      `the baseline ${path} holds a merge conflict: --update-baseline settles it, and accepts nothing new`,
    );
  // Whoever deletes the last finding by hand leaves a comma behind.
  const data = (await parseTypedJson(text, damaged)) as { baselineVersion?: unknown } | null;

  const version = data?.baselineVersion;
  if (version === undefined) throw new InputError(`${path} is not a baseline of ehp-scan: it has no baselineVersion`);
  if (typeof version === 'number' && version > VERSION) {
    throw new InputError(`the baseline ${path} has version ${version}, which needs a newer ehp-scan`);
  }
  return validated(data, damaged);
}

async function validated(data: unknown, damaged: (cause: string) => Error): Promise<Baseline> {
  const { z } = await import('zod');
  const entry = z.object({
    file: z.string(),
    rule: z.string(),
    severity: z.enum(LEVELS),
    lifelines: z.array(z.tuple([z.string(), z.string()])),
    shape: z.string(),
    fingerprint: z.string(),
    steps: z.string(),
  });
  const gaps = z.array(z.object({ file: z.string(), reason: z.string() })).optional();
  const checked = z.object({ baselineVersion: z.literal(VERSION), findings: z.array(entry), gaps }).safeParse(data);
  if (checked.success)
    return { findings: checked.data.findings, ...(checked.data.gaps && { gaps: checked.data.gaps }) };
  const [issue] = checked.error.issues;
  throw damaged(`${z.core.toDotPath(issue?.path ?? [])}: ${issue?.message}`);
}

/** Sorted, with one finding a line: a diff shows what was accepted, and branches seldom conflict. */
export async function writeBaseline(path: string, { findings, gaps = [] }: Baseline): Promise<void> {
  const lines = findings.map(({ file, rule, severity, lifelines, shape, fingerprint, steps }) =>
    visibleJson({ file, rule, shape, fingerprint, severity, lifelines, steps }),
  );
  const accepted =
    gaps.length === 0 ? '' : `,\n  "gaps": ${listOf(gaps.map(({ file, reason }) => visibleJson({ file, reason })))}`;
  await writeWhole(path, `{\n  "baselineVersion": ${VERSION},\n  "findings": ${listOf(lines)}${accepted}\n}\n`);
}

const listOf = (lines: string[]): string =>
  lines.length === 0 ? '[]' : `[\n    ${lines.toSorted().join(',\n    ')}\n  ]`;
