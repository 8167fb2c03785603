/** How a scan sees the disk, for callers that watch it. This loads none of the analysis. */
import { Files } from '../analyzer/project/snapshot.js';

export { isFolder, isWithin, upwardsFrom } from '../analyzer/project/disk.js';
export { SOURCE_FILE } from '../analyzer/project/file-names.js';
export type { Consulted } from '../analyzer/project/snapshot.js';

/** Undefined where there is no file that a scan would read. */
export const savedText = (path: string): string | undefined => new Files().textOrSkip(path, () => undefined);
