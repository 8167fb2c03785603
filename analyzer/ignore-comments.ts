import { byText } from './project/disk.js';
import type { Project } from './project/project.js';
import type { Finding, UnusedIgnore } from './result.js';

export function isSilenced(project: Project, { file, line, rule }: Finding): boolean {
  const comments = project.modules.load(file)?.layout.ignores ?? [];
  return comments.some(({ target, rules }) => target === line && rules.includes(rule));
}

/** Paths are absolute. Nothing is known of a rule that is off, so its comments are left alone. */
export function unusedIgnores(project: Project, findings: Finding[], off: string[] = []): UnusedIgnore[] {
  const found = new Set(findings.map(({ file, line, rule }) => `${file}:${line}:${rule}`));
  return project.modules
    .sources()
    .filter(
      ({ path, layout }) => layout.ignores.length > 0 && project.covers(path) && !project.installed.folderOf(path),
    )
    .sort((a, b) => byText(a.path, b.path))
    .flatMap(({ path: file, layout }) =>
      layout.ignores.flatMap(({ rules, line, target }) =>
        rules
          .filter((rule) => !off.includes(rule) && !found.has(`${file}:${target}:${rule}`))
          .map((rule) => ({ file, line, rule })),
      ),
    );
}
