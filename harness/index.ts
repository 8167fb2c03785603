/** Confirms findings by running the scanned code: one scratch copy and one prober for each package. */
import { createRequire } from 'node:module';
import { realPath } from '../analyzer/project/disk.js';
import { exampleOf } from '../analyzer/regex/example.js';
import type { Confirmation, Finding, Lifeline } from '../analyzer/result.js';
import { install } from './install.js';
import { buildOf, librariesOf, packageOf, serversOf, type Package } from './package.js';
import { isTypeScript } from './places.js';
import type { Case, LoginRequest, Plan } from './plan.js';
import { probe } from './probe.js';
import { RECIPES } from './prober/payloads/index.js';
import { isServed, whyNotServed } from './protocols.js';
import { Scratch } from './scratch.js';
import { askForSourceMaps } from './source-maps.js';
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
  build?: string;
  login?: LoginRequest[];
  signal?: AbortSignal;
  onConfirmation(finding: Finding, confirmation: Confirmation): void;
}

/** The cases that share a copy and a prober. */
interface Batch {
  unit: Package;
  servesNames: boolean;
  cases: Case[];
}

const FIFO_RULES = ['file-read', 'file-write', 'sync-io'];
const MOST_INPUTS = 16;
const MOST_MODULES = 3;

export async function confirmFindings(subject: Subject, settings: Settings): Promise<void> {
  const root = realPath(subject.root);
  const sources = new Sources(subject.sourceOf);
  const batches = new Map<string, Batch>();
  const originals = new Map<Finding, Finding>();
  const tell = ({ finding }: Case, confirmation: Confirmation): void =>
    settings.onConfirmation(originals.get(finding) as Finding, confirmation);
  for (const finding of subject.findings) {
    const sent = asSent(finding);
    const reason = obstacleTo(sent, subject.lifelines, settings);
    if (reason) settings.onConfirmation(finding, { status: 'unsupported', reason });
    else {
      const unit = packageOf(finding.inputs[0]?.at.file ?? finding.file, root);
      const servesNames = finding.rule === 'dns-lookup';
      const key = [unit.folder, servesNames].join();
      const batch = batches.get(key) ?? { unit, servesNames, cases: [] };
      batch.cases.push(caseOf(sent, unit, { ...subject, root }, sources, settings));
      originals.set(sent, finding);
      batches.set(key, batch);
    }
  }
  for (const batch of batches.values()) {
    const unanswered = new Set(batch.cases);
    const fault = await runBatch(batch, root, settings, (item, confirmation) => {
      if (unanswered.delete(item)) tell(item, confirmation);
    });
    for (const item of unanswered) tell(item, fault);
  }
}

/** Stored text is sent to the route that saves it, and then read by its own. */
const asSent = (finding: Finding): Finding => ({
  ...finding,
  inputs: finding.inputs.map((input) => (input.savedAs ? { ...input.savedAs, readBy: [input.lifelineId] } : input)),
});

function obstacleTo({ rule, inputs }: Finding, lifelines: Lifeline[], { sandboxed }: Settings): string | undefined {
  if (rule === 'dns-lookup' && !sandboxed) return 'needs a silent name server, which only the sandbox can have';
  if (inputs.length === 0) return 'no input sets its cost';
  if (process.platform === 'win32' && FIFO_RULES.includes(rule)) return 'needs a FIFO, which Windows does not have';
  if (!RECIPES[rule]) return `the harness knows no slow input for ${rule}`;
  const ids = new Set(inputs.filter(({ part }) => part !== 'stored').map(({ lifelineId }) => lifelineId));
  const reaching = lifelines.filter(({ id }) => ids.has(id));
  if (reaching.some((lifeline) => isServed(lifeline) || lifeline.export)) return undefined;
  return reaching[0] ? whyNotServed(reaching[0]) : 'needs a database: its input is stored data';
}

function caseOf(
  finding: Finding,
  unit: Package,
  { lifelines, root }: Subject,
  sources: Sources,
  { start }: Settings,
): Case {
  const ids = new Set(
    finding.inputs.slice(0, MOST_INPUTS).flatMap(({ lifelineId, readBy = [] }) => [lifelineId, ...readBy]),
  );
  const reaching = lifelines.filter(({ id }) => ids.has(id));
  const modules = new Set(reaching.flatMap((lifeline) => lifeline.export?.module ?? []));
  const beside = lifelines.filter(({ id, export: way }) => way && modules.has(way.module) && !ids.has(id));
  const routeFiles = [...new Set(reaching.filter(isServed).map(({ file }) => file))];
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
  { unit, servesNames, cases }: Batch,
  root: string,
  { sandboxed, needsInstall, env = {}, headers = {}, login = [], build, start, signal }: Settings,
  onAnswer: (item: Case, confirmation: Confirmation) => void,
): Promise<Confirmation> {
  const scratch = new Scratch(unit.top, root);
  try {
    const failure =
      (await scratch.fill(signal)) ??
      (needsInstall(unit.folder) ? await install(scratch.path, unit.manifest, signal) : scratch.linkHoisted()) ??
      (sandboxed ? undefined : await scratch.copyDependencies(signal));
    if (failure) return { status: 'unsupported', reason: failure };

    const folders = {
      scratch: scratch.path,
      root: scratch.inCopy(root),
      originalRoot: root,
      folder: scratch.inCopy(unit.folder),
    };
    const webSocketModule = createRequire(import.meta.url).resolve('ws');
    const plan: Plan = { ...folders, sandboxed, servesNames, webSocketModule, env, headers, login, cases };
    const files = cases.map(({ finding }) => finding.file);
    plan.build = build ?? (start === undefined ? buildOf(unit, files) : undefined);
    if (files.some(isTypeScript)) askForSourceMaps(plan.folder);
    const ending = await probe(
      plan,
      scratch,
      ({ index, confirmation }) => onAnswer(cases[index] as Case, confirmation),
      signal,
    );
    return { status: 'inconclusive', reason: `the harness stopped early: ${ending}` };
  } finally {
    await scratch.remove();
  }
}
