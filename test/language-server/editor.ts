import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { createMessageConnection, type CodeAction, type Diagnostic } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import type { FolderStatus } from '../../language-server/protocol.js';
import { COMMAND } from '../support/command.js';

const FULL = {
  workspace: {
    configuration: true,
    workspaceFolders: true,
    didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true },
  },
};

interface Options {
  folders?: string[];
  capabilities?: object;
  initializationOptions?: object;
  settings?: Record<string, unknown>;
  nodeFlags?: string[];
  command?: string;
}

export const until = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** A client of the built server. Files are named from `root`. */
export async function editor(root: string, options: Options = {}) {
  const { folders = [''], capabilities = FULL, initializationOptions = { showsStatus: true } } = options;
  const { nodeFlags = [], command = COMMAND } = options;
  const server = spawn(process.execPath, [...nodeFlags, command, 'lsp', '--stdio']);
  const connection = createMessageConnection(server.stdout, server.stdin);
  onTestFinished(() => void (connection.dispose(), server.kill()));

  const uri = (file: string) => pathToFileURL(join(root, file)).href;
  const nameOf = (href: string) => relative(root, fileURLToPath(href));
  const documents = new Map<string, TextDocument>();
  const state = {
    diagnostics: new Map<string, Diagnostic[]>(),
    publications: [] as { file: string; version?: number; diagnostics: Diagnostic[] }[],
    statuses: [] as FolderStatus[],
    messages: [] as string[],
    settings: { debounce: 0, ...options.settings } as Record<string, unknown>,
    stderr: '',
  };
  server.stderr.on('data', (chunk) => (state.stderr += chunk));
  connection.onNotification('textDocument/publishDiagnostics', ({ uri, version, diagnostics }) => {
    state.diagnostics.set(nameOf(uri), diagnostics);
    state.publications.push({ file: nameOf(uri), version, diagnostics });
  });
  connection.onNotification('ehp-scan/status', (statuses) => void (state.statuses = statuses));
  connection.onNotification('window/showMessage', ({ message }) => void state.messages.push(message));
  connection.onRequest((method) => (method === 'workspace/configuration' ? [state.settings] : null));

  const folder = (name: string) => ({ uri: uri(name), name: name || 'root' });
  const workspaceFolders = folders.length > 0 ? folders.map(folder) : null;
  const send = (method: string, params: object) => void connection.sendNotification(method, params);
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  const ask = (method: string, params?: object) => connection.sendRequest<any>(method, params);
  connection.listen();
  await ask('initialize', { processId: null, rootUri: null, workspaceFolders, capabilities, initializationOptions });
  send('initialized', {});

  const self = {
    state,
    server,
    uri,
    folder,
    send,
    ask,
    text: (file: string) => documents.get(file)!.getText(),
    open(file: string, text = readFileSync(join(root, file), 'utf8')) {
      documents.set(file, TextDocument.create(uri(file), 'javascript', 1, text));
      send('textDocument/didOpen', { textDocument: { uri: uri(file), languageId: 'javascript', version: 1, text } });
    },
    type(file: string, text: string) {
      const version = documents.get(file)!.version + 1;
      TextDocument.update(documents.get(file)!, [{ text }], version);
      send('textDocument/didChange', { textDocument: { uri: uri(file), version }, contentChanges: [{ text }] });
    },
    close: (file: string) => send('textDocument/didClose', { textDocument: { uri: uri(file) } }),
    onDisk(type: 'created' | 'changed' | 'deleted', file: string) {
      const changes = [{ uri: uri(file), type: ['created', 'changed', 'deleted'].indexOf(type) + 1 }];
      send('workspace/didChangeWatchedFiles', { changes });
    },
    configure(settings: Record<string, unknown>) {
      state.settings = { debounce: 0, ...settings };
      send('workspace/didChangeConfiguration', { settings: { ehpScan: state.settings } });
    },
    /** Each diagnostic as `file:line:column code`, counted from 1. */
    shown: () =>
      [...state.diagnostics]
        .flatMap(([file, all]) =>
          all.map(({ code, range: { start } }) => `${file}:${start.line + 1}:${start.character + 1} ${code}`),
        )
        .sort(),
    shows: (...expected: string[]) => until(() => expect(self.shown()).toEqual(expected.sort())),
    diagnostic: (code: string) => [...state.diagnostics.values()].flat().find((one) => one.code === code)!,
    actions: (file: string, diagnostic: Diagnostic): Promise<CodeAction[]> =>
      ask('textDocument/codeAction', {
        textDocument: { uri: uri(file) },
        range: diagnostic.range,
        context: { diagnostics: [diagnostic] },
      }),
    apply({ edit }: CodeAction) {
      for (const [href, edits] of Object.entries(edit!.changes!)) {
        if (!documents.has(nameOf(href))) self.open(nameOf(href));
        self.type(nameOf(href), TextDocument.applyEdits(documents.get(nameOf(href))!, edits));
      }
    },
  };
  return self;
}
