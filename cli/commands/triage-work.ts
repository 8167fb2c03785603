import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { pathsFrom, repositoryOf } from '../../disk/paths.js';
import { triage } from '../../api/triage.js';
import { needsAttention } from '../../classifier/triage/result.js';
import { visibleJson } from '../../reports/escape.js';
import { triageCsv } from '../../reports/triage/csv.js';
import { triageHtml } from '../../reports/triage/html.js';
import { triageMarkdown } from '../../reports/triage/markdown.js';
import { openVex } from '../../reports/triage/openvex.js';
import { triagePretty, triageSummary } from '../../reports/triage/pretty.js';
import { triageSarif } from '../../reports/triage/sarif.js';
import { confirmingOf, whileConfirming } from '../confirm.js';
import { EXIT } from '../exit-codes.js';
import { progressLine } from '../progress.js';
import { terminalOf } from '../terminal.js';
import { publish } from './publish.js';
import type { TriageFlags } from './triage.js';

export async function runTriage(target = '.', flags: TriageFlags): Promise<number> {
  const { db, cache, config, fetch } = flags;
  const options = { target, db, cache, config, fetch };
  const confirming = confirmingOf(flags);
  const progress = progressLine();
  const result = await (confirming
    ? whileConfirming(confirming, (confirm) => triage({ ...options, confirm, onProgress: confirm.onProgress }))
    : triage({ ...options, onProgress: progress.update }).finally(progress.clear));
  const folder = existsSync(target) && statSync(target).isFile() ? dirname(target) : target;

  await publish(flags, {
    pretty: (terminal) => triagePretty(result, terminal, pathsFrom(process.cwd(), folder)),
    json: () => `${visibleJson(result, 2)}\n`,
    markdown: () => triageMarkdown(result),
    html: () => triageHtml(result),
    csv: () => triageCsv(result),
    openvex() {
      const document = openVex(result, new Date());
      if (!document)
        console.error('The OpenVEX output is empty: a document needs a statement, and there is none to make.');
      return document;
    },
    sarif: () =>
      triageSarif(result, {
        version: (createRequire(import.meta.url)('ehp-scan/package.json') as { version: string }).version,
        lockfile: readFileSync(join(folder, result.project.lockfile), 'utf8'),
        pathOf: pathsFrom(repositoryOf(folder) ?? folder, folder),
      }),
  });
  // A person who sees no report still learns the outcome.
  if ((flags.format ?? 'pretty') !== 'pretty' || (flags.output ?? '-') !== '-') {
    process.stderr.write(triageSummary(result, terminalOf(process.stderr)));
  }
  return needsAttention(result) ? EXIT.findings : EXIT.done;
}
