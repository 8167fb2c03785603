/** Confirms findings by running the scanned code: one scratch copy and one prober for each package. */
import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Confirmation, Finding, Lifeline } from '../analyzer/result.js';
import { exampleOf } from './example.js';
import { install } from './install.js';
import { librariesOf, packageOf, serversOf, type Package } from './package.js';
import type { Case, Plan } from './plan.js';
import { probe } from './probe.js';
import { RECIPES } from './prober/payloads/index.js';
import { fillScratch, linkHoisted, makeLinks, makeScratch, removeScratch } from './scratch.js';
import { Sources } from './source.js';

export interface Subject {
  findings: Finding[];
  lifelines: Lifeline[];
  /** The folder that their paths are relative to. */
  root: string;
  sourceOf(file: string): string | undefined;
}

export interface Settings {
  sandboxed: boolean;
  /** Whether the package in this folder came without its dependencies. */
  needsInstall(folder: string): boolean;
  start?: string;
  env?: Record<string, string>;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  onConfirmation(finding: Finding, confirmation: Confirmation): void;
}

const DRIVEN_PARTS = ['url', 'query', 'params', 'headers', 'cookies', 'body', 'upload', 'argument'];
const FIFO_RULES = ['file-read', 'file-write', 'sync-io'];
const MOST_INPUTS = 16;
const MOST_MODULES = 3;

export async function confirmFindings(subject: Subject, settings: Settings): Promise<void> {
  const root = realpathSync(subject.root);
  const sources = new Sources(subject.sourceOf);
  const batches = new Map<string, { unit: Package; cases: Case[] }>();
  for (const finding of subject.findings) {
    const reason = obstacleTo(finding);
    if (reason) settings.onConfirmation(finding, { status: 'unsupported', reason });
    else {
      const unit = packageOf(finding.inputs[0]?.at.file ?? finding.file, root);
      const batch = batches.get(unit.folder) ?? { unit, cases: [] };
      batch.cases.push(caseOf(finding, unit, { ...subject, root }, sources, settings));
      batches.set(unit.folder, batch);
    }
  }
  for (const { unit, cases } of batches.values()) {
    const unanswered = new Set(cases);
    const fault = await runBatch(unit, cases, root, settings, (item, confirmation) => {
      if (unanswered.delete(item)) settings.onConfirmation(item.finding, confirmation);
    });
    for (const { finding } of unanswered) settings.onConfirmation(finding, fault);
  }
}

function obstacleTo({ rule, inputs }: Finding): string | undefined {
  if (rule === 'dns-lookup') return 'needs a slow name server, and the harness has no network';
  if (inputs.length === 0) return 'no input sets its cost';
  if (process.platform === 'win32' && FIFO_RULES.includes(rule)) return 'needs a FIFO, which Windows does not have';
  if (!RECIPES[rule]) return `the harness knows no slow input for ${rule}`;
  if (inputs.some(({ part }) => DRIVEN_PARTS.includes(part))) return undefined;
  if (inputs[0]?.part === 'stored') return 'needs a database: its input is stored data';
  return 'its input is a message, and the harness sends only HTTP requests';
}

function caseOf(
  finding: Finding,
  unit: Package,
  { lifelines, root }: Subject,
  sources: Sources,
  { start }: Settings,
): Case {
  const ids = new Set(finding.inputs.slice(0, MOST_INPUTS).map(({ lifelineId }) => lifelineId));
  const reaching = lifelines.filter(({ id }) => ids.has(id));
  const modules = new Set(reaching.flatMap((lifeline) => lifeline.export?.module ?? []));
  const beside = lifelines.filter(({ id, export: way }) => way && modules.has(way.module) && !ids.has(id));
  const routeFiles = [...new Set(reaching.filter(({ route }) => route).map(({ file }) => file))];
  const configured = start === undefined ? undefined : [{ kind: 'command' as const, command: start, configured: true }];
  return {
    finding,
    lifelines: [...reaching, ...beside].map((lifeline) => ({ ...lifeline, vertices: [], edges: [] })),
    culprit: sources.culpritOf(finding),
    words: sources.wordsOf(finding),
    example: finding.regex && exampleOf(finding.regex.source, finding.regex.flags),
    launches: [
      ...(routeFiles.length === 0 ? [] : (configured ?? serversOf(unit, root, routeFiles))),
      ...librariesOf(unit, root, [...modules].slice(0, MOST_MODULES)),
    ],
  };
}

/** Returns what to say of the cases that got no answer. */
async function runBatch(
  unit: Package,
  cases: Case[],
  root: string,
  { sandboxed, needsInstall, env = {}, headers = {}, signal }: Settings,
  onAnswer: (item: Case, confirmation: Confirmation) => void,
): Promise<Confirmation> {
  const scratch = await makeScratch(unit.top);
  try {
    const failure =
      (await fillScratch(scratch, signal)) ??
      (await (needsInstall(unit.folder) ? install(scratch, unit.manifest, signal) : linkHoisted(scratch)));
    if (failure) return { status: 'unsupported', reason: failure };
    if (!sandboxed) await makeLinks(scratch);

    const inCopy = (path: string): string => join(scratch.copy, relative(unit.top, path));
    const folders = { scratch: scratch.folder, root: inCopy(root), originalRoot: root, folder: inCopy(unit.folder) };
    const plan: Plan = { ...folders, sandboxed, env, headers, cases };
    const ending = await probe(
      plan,
      scratch,
      ({ index, confirmation }) => onAnswer(cases[index] as Case, confirmation),
      signal,
    );
    return { status: 'inconclusive', reason: `the harness stopped early: ${ending}` };
  } finally {
    await removeScratch(scratch);
  }
}
