import { readFile } from 'node:fs/promises';
import { InputError } from '../analyzer/errors.js';
import { LEVELS, type Level } from '../analyzer/result.js';
import { decoderFor } from '../analyzer/text.js';
import { visibleJson } from '../reports/escape.js';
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

export interface Baseline {
  findings: BaselineEntry[];
}

const VERSION = 1;

/** Throws an InputError for a file that is missing or damaged: neither ever counts as an empty baseline. */
export async function readBaseline(path: string): Promise<Baseline> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    const hint = error.code === 'ENOENT' ? ' (--update-baseline creates it)' : '';
    throw new InputError(`cannot read the baseline ${path}: ${causeOf(error)}${hint}`, { cause: error });
  });
  const text = decoderFor(bytes).decode(bytes);
  const damaged = (cause: string): InputError =>
    new InputError(`the baseline ${path} is damaged: ${cause}. Mend it, or delete it and run --update-baseline`);

  if (text.trim() === '') throw damaged('it is empty');
  if (/^<{7}/m.test(text)) throw damaged('it holds a merge conflict');
  let data: { baselineVersion?: unknown } | null;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw damaged(causeOf(error).replace(/\s+/g, ' '));
  }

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
  const parsed = z.object({ baselineVersion: z.literal(VERSION), findings: z.array(entry) }).safeParse(data);
  if (parsed.success) return { findings: parsed.data.findings };
  const [issue] = parsed.error.issues;
  throw damaged(`${z.core.toDotPath(issue?.path ?? [])}: ${issue?.message}`);
}

/** Sorted, with one finding a line: a diff shows what was accepted, and branches seldom conflict. */
export async function writeBaseline(path: string, { findings }: Baseline): Promise<void> {
  const lines = findings
    .map(({ file, rule, severity, lifelines, shape, fingerprint, steps }) =>
      visibleJson({ file, rule, shape, fingerprint, severity, lifelines, steps }),
    )
    .sort();
  const list = lines.length === 0 ? '[]' : `[\n    ${lines.join(',\n    ')}\n  ]`;
  await writeWhole(path, `{\n  "baselineVersion": ${VERSION},\n  "findings": ${list}\n}\n`);
}
