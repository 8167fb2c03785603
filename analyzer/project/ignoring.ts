import picomatch from 'picomatch';
import { relativePath } from './disk.js';

/** Globs of files to leave out, and the folder that they start from. */
export interface Ignored {
  base: string;
  globs: string[];
}

/** A glob also matches all that is under what it names, and one with `!` makes an exception. */
export function ignoring({ base, globs }: Ignored): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const isNamed = matcher(globs.filter((glob) => !glob.startsWith('!')));
  const isExcepted = matcher(globs.filter((glob) => glob.startsWith('!')));
  return (path) => {
    const relative = relativePath(base, path);
    return isNamed(relative) && !isExcepted(relative);
  };
}

const matcher = (globs: string[]): picomatch.Matcher =>
  picomatch(
    globs.map((glob) => glob.replace(/^!?(?:\.?\/)?|\/$/g, '') || '**').flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
