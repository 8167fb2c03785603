import { createRequire } from 'node:module';
import { InputError } from '../analyzer/errors.js';
import { isWithin } from '../analyzer/project/disk.js';
import type { Level } from '../analyzer/result.js';
import { github } from '../reports/ci/github.js';
import { gitlab } from '../reports/ci/gitlab.js';
import { sarif } from '../reports/ci/sarif.js';
import { visibleJson } from '../reports/escape.js';
import { FORMATS, type Format } from '../reports/format-names.js';
import { html } from '../reports/html/index.js';
import { markdown } from '../reports/markdown.js';
import { pretty } from '../reports/pretty/index.js';
import { PLAIN_TERMINAL, type Terminal } from '../reports/pretty/terminal.js';
import type { Report } from '../reports/report.js';
import { guides } from '../rules/index.js';
import { pathsFrom, real, repositoryOf } from '../disk/paths.js';
import type { Scan } from '../scheduler/scan.js';

export interface ReportOptions extends Partial<Terminal> {
  /** Findings under it are marked. The default is medium. */
  minConfidence?: Level;
  /** Where the paths of the `pretty` format start. The default is the working folder. */
  cwd?: string;
}

const RENDERERS: Record<Format, (report: Report, terminal: Terminal) => string> = {
  pretty,
  json: ({ result }) => `${visibleJson(result, 2)}\n`,
  sarif: (report) => sarif(report),
  html,
  markdown,
  github,
  gitlab,
};

/** A scan as the text of one format, exactly as the command prints it. */
export function formatReport(scan: Scan, format: Format, options: ReportOptions = {}): string {
  if (!FORMATS.includes(format)) throw new InputError(`unknown format '${format}': choose from ${FORMATS.join(', ')}`);
  const { colour = PLAIN_TERMINAL.colour, width = PLAIN_TERMINAL.width } = options;
  return RENDERERS[format](reportOf(scan, format, options), { colour, width });
}

export function reportOf(scan: Scan, format: Format, options: ReportOptions): Report {
  const { minConfidence = 'medium', cwd = process.cwd() } = options;
  const { version } = createRequire(import.meta.url)('ehp-scan/package.json') as { version: string };
  const projectRoot = (): string => repositoryOf(scan.root) ?? (isWithin(real(cwd), real(scan.root)) ? cwd : scan.root);
  // The way to a scratch folder is of no use to anyone.
  const isUnpacked = scan.targets?.every(({ origin }) => origin !== 'local');
  return {
    result: scan.result,
    guides,
    version,
    minConfidence,
    sourceOf: (file) => scan.sourceOf(file),
    pathOf: pathsFrom(isUnpacked ? scan.root : format === 'pretty' ? cwd : projectRoot(), scan.root),
  };
}
