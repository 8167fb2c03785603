import { EventEmitter, workspace, type LogOutputChannel } from 'vscode';
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  TransportKind,
} from 'vscode-languageclient/node';
import type { CloseHandlerResult, LanguageClientOptions } from 'vscode-languageclient/node';
import { LIFELINES, SOURCE, STATUS } from '../../language-server/protocol.js';
import type { FolderStatus, InitializationOptions, Row } from '../../language-server/protocol.js';

const LANGUAGES = ['javascript', 'javascriptreact', 'typescript', 'typescriptreact'];
/** A server that crashes more often than this is left stopped. */
const CRASHES = { most: 4, withinMs: 180_000 };

export type ServerStatus = FolderStatus[] | 'starting' | 'stopped';

/** The language server's process. Its troubles go to the status item and the log, never to a pop-up. */
export class Server {
  readonly #status = new EventEmitter<ServerStatus>();
  readonly onStatus = this.#status.event;
  #client?: LanguageClient;
  #started = Promise.resolve();
  #crashes: number[] = [];

  constructor(
    private readonly module: string,
    private readonly log: LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    this.#status.fire('starting');
    return (this.#started = this.#started.then(() => this.stop()).then(() => this.#start()));
  }

  async stop(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    await client?.dispose().catch((error: Error) => this.log.warn(error.message));
  }

  /** A row for each folder. `waits`: once the scans that are under way have finished. */
  async lifelines({ waits = false } = {}): Promise<Row[]> {
    if (waits) await this.#started;
    return this.#client?.isRunning() ? this.#client.sendRequest<Row[]>(LIFELINES, { waits }).catch(() => []) : [];
  }

  async #start(): Promise<void> {
    const options = { module: this.module, args: ['lsp'], transport: TransportKind.stdio };
    const client = (this.#client = new QuietClient('ehpScan', SOURCE, options, this.#clientOptions()));
    this.#crashes = [];
    client.onNotification(STATUS, (folders: FolderStatus[]) => {
      if (this.#client === client) this.#status.fire(folders);
    });
    await client.start().catch(() => this.#status.fire('stopped'));
  }

  #clientOptions(): LanguageClientOptions {
    return {
      documentSelector: LANGUAGES.map((language) => ({ scheme: 'file', language })),
      initializationOptions: { trusted: workspace.isTrusted, showsStatus: true } satisfies InitializationOptions,
      diagnosticCollectionName: SOURCE,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => this.#crashed(),
      },
    };
  }

  #crashed(): CloseHandlerResult {
    this.#crashes = [...this.#crashes, Date.now()].filter((time) => Date.now() - time < CRASHES.withinMs);
    const givesUp = this.#crashes.length > CRASHES.most;
    this.#status.fire(givesUp ? 'stopped' : 'starting');
    return { action: givesUp ? CloseAction.DoNotRestart : CloseAction.Restart, handled: true };
  }
}

/** The library shows a failed start whatever it is told, and shows it again at each restart. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
