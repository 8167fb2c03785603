import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../analyzer/errors.js';

/** Writes the file and its folders. A write that fails or is interrupted leaves the old file whole. */
export async function writeWhole(path: string, text: string): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  try {
    const existing = await stat(path).catch(() => undefined);
    if (!existing) await mkdir(dirname(path), { recursive: true });
    // A device or a pipe, such as /dev/stdout, is to be written to and never replaced.
    await (existing && !existing.isFile() ? writeFile(path, text) : writeFileAtomic(path, text));
  } catch (error) {
    throw new InputError(`cannot write ${path}: ${causeOf(error)}`, { cause: error });
  }
}

/** "permission denied", without the call and the temporary name that Node adds. */
export function causeOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
