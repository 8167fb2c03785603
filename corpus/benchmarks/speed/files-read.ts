import { link } from '../../../analyzer/link/index.js';
import { lowerOrRefuse } from '../../../analyzer/lower/index.js';
import { Catalogue } from '../../../analyzer/models/catalogue.js';
import { FRAMEWORKS, MODEL_ROWS } from '../../../analyzer/models/index.js';
import { Project } from '../../../analyzer/project/project.js';
import { Files } from '../../../analyzer/project/snapshot.js';
import { survey } from '../../../analyzer/project/survey.js';
import { commonFolder } from '../../../analyzer/project/targets.js';

/** Which files a scan reads is known only once their imports are linked. */
export function filesRead(targets: string[]): string[] {
  const [root, files] = [commonFolder(targets), new Files()];
  const { outline, packages } = survey({ targets, root, ignored: { base: root, globs: [] }, entryPoints: [] }, files);
  const read = packages.flatMap((unit) => {
    const project = new Project(outline, { files, lower: lowerOrRefuse });
    link(project, unit, new Catalogue(MODEL_ROWS), FRAMEWORKS);
    return project.modules.sources().map(({ path }) => path);
  });
  return [...new Set(read)];
}
