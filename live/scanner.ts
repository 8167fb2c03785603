import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { choose, scanOptionsOf } from '../api/choices.js';
import type { Consulted } from '../api/disk.js';
import type { Progress } from '../api/index.js';
import { formatReport } from '../api/report.js';
import { readBaseline } from '../baseline/file.js';
import { applyBaseline } from '../baseline/baseline.js';
import { configPlaces, loadConfig, type Config } from '../config/load.js';
import { checkedFixes, type Rescan } from '../fixes/index.js';
import type { Scan } from '../scheduler/scan.js';
import { Workspace, type WorkspaceOptions } from '../scheduler/workspace.js';
import { faultOf } from './fault.js';
import type { CheckedFix, Outcome, ScanRequest, FolderReport } from './messages.js';
import { folderReportOf } from './folder-report.js';

export interface Listeners {
  isCancelled: () => boolean;
  onProgress: (progress: Progress) => void;
  onEarly: (report: FolderReport) => void;
}

/** Scans a folder with its unsaved buffers, by the same settings and steps as the command. */
export class Scanner {
  readonly #buffers = new Map<string, string>();
  #open?: { workspace: Workspace; options: WorkspaceOptions };
  /** Set while the scan waits for a regex's verdict. */
  #early?: Scan;
  #last?: { scan: Scan; workspace: Workspace; onlyNew: (scan: Scan) => Scan };

  constructor(private readonly target: string) {}

  /** Gives undefined if it was cancelled. */
  async scan(request: ScanRequest, { onEarly, ...listeners }: Listeners): Promise<Outcome | undefined> {
    this.#takeChanges(request);
    const { flags, terminal, settlesAfter } = request;
    const isHasty = settlesAfter === undefined;
    if (isHasty) this.#last = undefined;
    const targets = [{ path: this.target, origin: 'local' as const }];
    let config: Config = {};
    const consulted = (): Consulted | undefined =>
      terminal && this.#consulted([flags.config || [], flags.baseline ?? config.baseline ?? []].flat());
    try {
      config = await loadConfig({ targets, config: flags.config });
      const settings = choose(flags, config);
      const options = scanOptionsOf(settings, config);
      const baseline = settings.baseline === undefined ? undefined : await readBaseline(settings.baseline);
      const onlyNew = (scan: Scan): Scan => (baseline ? applyBaseline(scan, baseline, { ...options, targets }) : scan);
      const shown = (scan: Scan): FolderReport => ({
        ...folderReportOf(scan, settings, this.#buffers.keys()),
        printed: terminal && formatReport(scan, 'pretty', { ...terminal, minConfidence: settings.minConfidence }),
      });

      const workspace = await this.#workspaceWith(options);
      const scan = await workspace.scan({
        ...listeners,
        isHasty,
        onEarly: (early) => onEarly({ ...shown((this.#early = onlyNew(early))), isProvisional: true }),
      });
      if (!scan) return undefined;
      this.#last = { scan: onlyNew(scan), workspace, onlyNew };
      return { ...shown(this.#last.scan), isProvisional: !workspace.isSettled, consulted: consulted() };
    } catch (error) {
      return { ...faultOf(error, this.target, flags, config), consulted: consulted() };
    } finally {
      this.#early = undefined;
    }
  }

  /** A verdict can take half a minute, and no fix can be tried meanwhile. The ignore comment needs no trial. */
  fixesWhileWaiting(fingerprint: string): Promise<CheckedFix[]> | undefined {
    return this.#early && fixesIn(this.#early, fingerprint, async () => undefined);
  }

  /** For a finding of the last scan. Gives undefined if it was cancelled. */
  async fixes(fingerprint: string, isCancelled: () => boolean): Promise<CheckedFix[] | undefined> {
    if (!this.#last) return undefined;
    const { scan, workspace, onlyNew } = this.#last;
    const fixes = await fixesIn(scan, fingerprint, async (file, text) => {
      const path = join(scan.root, file);
      workspace.edit(path, text);
      try {
        // With a listener for early findings, the wait for a regex's verdict can be cancelled too.
        const mended = await workspace.scan({ isCancelled, isHasty: true, onEarly: () => undefined });
        return mended && onlyNew(mended);
      } finally {
        workspace.edit(path, this.#buffers.get(path));
      }
    });
    return isCancelled() ? undefined : fixes;
  }

  /** The settings are not read through the workspace. */
  #consulted(settingsFiles: string[]): Consulted {
    const { paths = [], listed = [] } = this.#open?.workspace.consulted() ?? {};
    return { paths: [...paths, ...configPlaces(this.target), ...settingsFiles.map((file) => resolve(file))], listed };
  }

  #takeChanges({ edits, changed }: ScanRequest): void {
    for (const path of changed) this.#open?.workspace.changed(path);
    for (const [path, text] of edits) {
      if (text === undefined) this.#buffers.delete(path);
      else this.#buffers.set(path, text);
      this.#open?.workspace.edit(path, text);
    }
  }

  async #workspaceWith(options: WorkspaceOptions): Promise<Workspace> {
    if (this.#open && isDeepStrictEqual(this.#open.options, options)) return this.#open.workspace;
    await this.#open?.workspace.close();
    const workspace = new Workspace(this.target, options);
    for (const [path, text] of this.#buffers) workspace.edit(path, text);
    this.#open = { workspace, options };
    return workspace;
  }
}

async function fixesIn(scan: Scan, fingerprint: string, rescan: Rescan): Promise<CheckedFix[]> {
  const finding = scan.result.findings.find((one) => one.fingerprint === fingerprint);
  const fixes = finding ? await checkedFixes(scan, finding, rescan) : [];
  return fixes.map(({ file, ...fix }) => ({ ...fix, path: join(scan.root, file), text: scan.sourceOf(file) ?? '' }));
}
