import { MessageType, ShowMessageNotification } from 'vscode-languageserver';
import type { Connection, WorkDoneProgressServerReporter } from 'vscode-languageserver';
import { visible } from '../reports/escape.js';
import type { Folder } from '../live/folder.js';
import type { Outcome } from '../live/messages.js';
import { SOURCE, STATUS, type FolderStatus } from './protocol.js';

const STATES = { report: 'ready', 'no-source': 'idle', input: 'failed', crash: 'failed' } as const;

function statusOf(folder: Folder): FolderStatus {
  const {
    place: { uri, name },
    outcome,
    report,
    revision,
    settings,
    isScanning,
    progress,
  } = folder;
  const settled = outcome ? STATES[outcome.kind] : settings?.enable === false ? 'idle' : 'scanning';
  const state = isScanning ? 'scanning' : settled;
  if (!report) {
    const reason = outcome && 'message' in outcome ? outcome.message : state === 'idle' ? 'Switched off.' : undefined;
    return { uri, name, state, revision, progress, summary: reason?.split('\n').map(visible) ?? [] };
  }
  const { annotations, lifelineCount, coverage, summary, isProvisional } = report;
  const gaps = coverage.skipped.length + coverage.undecided.length;
  const counts = { findings: annotations.length, lifelines: lifelineCount, files: coverage.files, gaps };
  return { uri, name, state, revision, isProvisional, progress, counts, summary: summary.map(visible) };
}

/** Says how the folders are doing: in full to a client with a status item, and sparingly to any other. */
export class StatusReporter {
  #bar?: Promise<WorkDoneProgressServerReporter>;

  constructor(
    private readonly connection: Connection,
    private readonly clientShowsStatus: boolean,
  ) {}

  update(folders: Folder[]): void {
    const statuses = folders.map(statusOf);
    if (this.clientShowsStatus) void this.connection.sendNotification(STATUS, statuses);
    else this.#showProgress(statuses.find(({ progress }) => progress)?.progress);
  }

  /** A failure with no file to be shown in gets one message when it begins, not one for each scan. */
  announce({ outcome, place }: Folder, before: Outcome | undefined): void {
    if (!outcome || outcome.kind === 'report' || outcome.kind === 'no-source' || outcome.at) return;
    if (before?.kind === outcome.kind || this.clientShowsStatus) return;
    const message = visible(`${SOURCE} cannot scan ${place.name}: ${outcome.message}`);
    void this.connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Error, message });
  }

  #showProgress(progress: FolderStatus['progress']): void {
    if (progress) {
      this.#bar ??= this.connection.window.createWorkDoneProgress().then((bar) => (bar.begin(SOURCE), bar));
      void this.#bar.then((bar) => bar.report(`${progress.phase} ${progress.done}/${progress.total}`));
    } else {
      void this.#bar?.then((bar) => bar.done());
      this.#bar = undefined;
    }
  }
}
