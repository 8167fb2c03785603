/** The language server: it joins the protocol's messages to the session. Analysis runs on other threads. */
import { basename } from 'node:path';
import {
  CodeActionKind,
  createConnection,
  DidChangeConfigurationNotification,
  ErrorCodes,
  FileChangeType,
  Location,
  ResponseError,
  TextDocuments,
  TextDocumentSyncKind,
  type Connection,
  type InitializeParams,
  type ServerCapabilities,
} from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { ConfirmCommand } from './confirm.js';
import { Features } from './features.js';
import { COMMANDS, LIFELINES, SETTINGS_SECTION, SOURCE, type InitializationOptions } from './protocol.js';
import { Publisher } from './publisher.js';
import { Session } from './session.js';
import { StatusReporter } from './status.js';
import { Watching } from './watching.js';

const ANY_FILE = { filters: [{ scheme: 'file', pattern: { glob: '**/*' } }] };

const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
  executeCommandProvider: { commands: Object.values(COMMANDS) },
  workspace: {
    workspaceFolders: { supported: true, changeNotifications: true },
    fileOperations: { didCreate: ANY_FILE, didRename: ANY_FILE, didDelete: ANY_FILE },
  },
};

export function serve(version: string | undefined): void {
  const connection = createConnection(process.stdin, process.stdout);
  connection.onInitialize((client) => {
    new Server(connection, client).listen();
    return { capabilities: CAPABILITIES, serverInfo: { name: SOURCE, version } };
  });
  connection.listen();
}

class Server {
  readonly #options: InitializationOptions;
  readonly #session: Session;
  readonly #publisher: Publisher;
  readonly #status: StatusReporter;
  /** From a client that sends its settings, and cannot be asked for them. */
  #pushedSettings: unknown;

  constructor(
    private readonly connection: Connection,
    private readonly client: InitializeParams,
  ) {
    const { workspace } = client.capabilities;
    this.#options = client.initializationOptions ?? {};
    const status = (this.#status = new StatusReporter(connection, this.#options.showsStatus === true));
    this.#session = new Session({
      settingsFor: async (scopeUri) =>
        workspace?.configuration
          ? connection.workspace.getConfiguration({ scopeUri, section: SETTINGS_SECTION }).catch(() => undefined)
          : this.#pushedSettings,
      onActivity: () => status.update(this.#session.folders),
      onOutcome: (folder, before) => {
        this.#publisher.update(folder);
        status.update(this.#session.folders);
        status.announce(folder, before);
        if (workspace?.codeLens?.refreshSupport) connection.sendRequest('workspace/codeLens/refresh').catch(() => {});
      },
    });
    this.#publisher = new Publisher(connection, this.#session);
  }

  listen(): void {
    this.connection.onInitialized(() => this.#followFolders());
    this.connection.onShutdown(() => this.#session.close());
    this.#followDocuments();
    this.#followDisk();
    this.#answer();
  }

  get #watchesDisk(): boolean {
    return this.client.capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration === true;
  }

  #followFolders(): void {
    const { connection } = this;
    const { capabilities, workspaceFolders, rootUri } = this.client;
    const { workspace = {} } = capabilities;
    const watching = new Watching(connection);
    const change: Session['changeFolders'] = (added, removed) => {
      this.#session.changeFolders(added, removed);
      const above = workspace.didChangeWatchedFiles?.relativePatternSupport === true;
      if (this.#watchesDisk) watching.watch(this.#session.folders, above);
    };
    change(workspaceFolders ?? (rootUri ? [{ uri: rootUri, name: basename(rootUri) }] : []));
    this.#status.update(this.#session.folders);
    if (workspace.workspaceFolders)
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => change(added, removed));

    connection.onDidChangeConfiguration(({ settings }) => {
      this.#pushedSettings = settings?.[SETTINGS_SECTION];
      void this.#session.configure();
    });
    if (workspace.didChangeConfiguration?.dynamicRegistration)
      connection.client
        .register(DidChangeConfigurationNotification.type, { section: SETTINGS_SECTION })
        .catch(() => {});
  }

  #followDocuments(): void {
    const session = this.#session;
    const documents = new TextDocuments(TextDocument);
    documents.onDidChangeContent(({ document }) => session.edited(document));
    documents.onDidSave(({ document }) => session.changedOnDisk([document]));
    documents.onDidClose(({ document }) => {
      const path = session.pathOf(document.uri);
      session.closed(document);
      if (path !== undefined) this.#publisher.closed(path);
    });
    if (!this.#watchesDisk)
      for (const on of [documents.onDidOpen, documents.onDidSave, documents.onDidClose])
        on(() => session.distrustDisk());
    documents.listen(this.connection);
  }

  #followDisk(): void {
    const { connection } = this;
    const session = this.#session;
    connection.onDidChangeWatchedFiles(({ changes }) =>
      session.changedOnDisk(changes.map(({ uri, type }) => ({ uri, isRemoval: type === FileChangeType.Deleted }))),
    );
    connection.workspace.onDidCreateFiles(({ files }) => session.changedOnDisk(files));
    connection.workspace.onDidDeleteFiles(({ files }) =>
      session.changedOnDisk(files.map(({ uri }) => ({ uri, isRemoval: true }))),
    );
    connection.workspace.onDidRenameFiles(({ files }) =>
      session.changedOnDisk(files.flatMap(({ oldUri, newUri }) => [{ uri: oldUri, isRemoval: true }, { uri: newUri }])),
    );
  }

  #answer(): void {
    const { connection } = this;
    const isTrusted = this.#options.trusted === true;
    const features = new Features(this.#session);
    const confirm = new ConfirmCommand(connection, this.#session, (folder) => this.#publisher.update(folder));
    // An editor shows a failed request as a pop-up, and asks again at each keystroke.
    const orNothing = (error: unknown): null => (connection.console.error(String(error)), null);

    connection.onHover((params) => features.hover(params).catch(orNothing));
    connection.onCodeLens((params) => features.codeLenses(params).catch(orNothing));
    connection.onCodeAction((params) => features.codeActions(params, isTrusted).catch(orNothing));
    connection.onRequest(LIFELINES, (params?: { waits?: boolean }) => features.lifelines(params?.waits));
    connection.onExecuteCommand(async ({ command, arguments: [argument] = [] }) => {
      if (command === COMMANDS.confirm) return confirm.run(argument, isTrusted);
      if (command !== COMMANDS.reveal) return new ResponseError(ErrorCodes.InvalidParams, `no command ${command}`);
      if (!Location.is(argument)) return new ResponseError(ErrorCodes.InvalidParams, `${command} takes a location`);
      const { uri, range: selection } = argument;
      return connection.window.showDocument({ uri, selection, takeFocus: true });
    });
  }
}
