import { fork } from 'node:child_process';
import { basename } from 'node:path';
import { MessageType, ShowMessageNotification, type Connection } from 'vscode-languageserver';
import { savedText } from '../api/disk.js';
import type { Confirmation } from '../api/index.js';
import { visible } from '../reports/escape.js';
import { confirmingNotice, whenRun } from '../reports/wording.js';
import type { Answer, Order } from './confirmer.js';
import type { Folder } from '../live/folder.js';
import { SOURCE, type FindingId } from './protocol.js';
import type { Session } from './session.js';

/** The harness starts the project with its own executable, and an editor's built-in Node would open a window. */
const NODE = process.versions.electron ? 'node' : process.execPath;

/** The command that runs the project to confirm a finding. Whatever happens, the user gets one message. */
export class ConfirmCommand {
  #isRunning = false;

  constructor(
    private readonly connection: Connection,
    private readonly session: Session,
    private readonly onConfirmed: (folder: Folder) => void,
  ) {}

  async run(id: Partial<FindingId> | undefined, isTrusted: boolean): Promise<Confirmation | undefined> {
    try {
      if (!isTrusted) throw new Error("it runs the project's code, and the workspace is not trusted");
      if (this.#isRunning) throw new Error('another finding is being confirmed');
      this.#isRunning = true;
      return await this.#confirm(id).finally(() => (this.#isRunning = false));
    } catch (error) {
      this.#say(MessageType.Error, `cannot confirm the finding: ${(error as Error).message}`);
      return undefined;
    }
  }

  async #confirm(id: Partial<FindingId> | undefined): Promise<Confirmation | undefined> {
    const folder = this.session.folders.find(({ place }) => place.uri === id?.folder);
    await folder?.current();
    const view = folder && this.session.viewOf(folder);
    const finding = view?.report.annotations.find(({ finding }) => finding.fingerprint === id?.fingerprint)?.finding;
    if (!folder || !view || !finding) throw new Error('it is no longer reported');
    const unsaved = [...view.report.buffersRead].find((path) => {
      const text = this.session.document(path)?.getText();
      return text !== undefined && text !== savedText(path);
    });
    if (unsaved) throw new Error(`it runs the saved files, so save ${basename(unsaved)} first`);

    const { root, coverage, confirming: options } = view.report;
    const { confirmations } = folder;
    const result = { schemaVersion: 1 as const, findings: [finding], lifelines: view.lifelines(), coverage };
    const confirmation = await this.#inAProcess({ root, result, options }, `Confirming ${finding.rule}`);
    if (!confirmation) return undefined;
    this.#say(MessageType.Info, `${finding.rule} at ${finding.file}:${finding.line} is ${whenRun(confirmation)}`);
    confirmations.set(finding.fingerprint, confirmation);
    this.onConfirmed(folder);
    return confirmation;
  }

  /** Gives undefined if the user cancels it. */
  async #inAProcess(order: Order, title: string): Promise<Confirmation | undefined> {
    const bar = await this.connection.window.createWorkDoneProgress();
    bar.begin(title, undefined, undefined, true);
    const stdio = ['ignore', 'ignore', 'inherit', 'ipc'] as const;
    const child = fork(new URL('./confirmer.js', import.meta.url), { execPath: NODE, execArgv: [], stdio: [...stdio] });
    try {
      return await new Promise((resolve, reject) => {
        bar.token.onCancellationRequested(() => resolve(undefined));
        child.on('spawn', () => child.send(order));
        child.on('error', ({ message }) => reject(new Error(`Node did not start (${message})`)));
        child.on('exit', (code, signal) => reject(new Error(`its process ended with ${signal ?? `status ${code}`}`)));
        child.on('message', (answer: Answer) => {
          if ('started' in answer) bar.report(visible(confirmingNotice(answer.started.unsandboxed)));
          else if ('failure' in answer) reject(new Error(answer.failure));
          else resolve(answer.confirmation);
        });
      });
    } finally {
      if (child.connected) child.disconnect();
      bar.done();
    }
  }

  #say(type: MessageType, text: string): void {
    void this.connection.sendNotification(ShowMessageNotification.type, {
      type,
      message: visible(`${SOURCE}: ${text}`),
    });
  }
}
