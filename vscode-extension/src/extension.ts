import { commands, window, workspace, type ExtensionContext } from 'vscode';
import type { Row } from '../../language-server/protocol.js';
import { confirmFinding } from './confirm.js';
import { LifelinesView } from './lifelines-view.js';
import { Server } from './server.js';
import { StatusItem } from './status-item.js';

let server: Server | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel('ehp-scan', { log: true });
  const own = (server = new Server(context.asAbsolutePath('server/dist/bundle/main.js'), log));
  const [status, view] = [new StatusItem(), new LifelinesView(own)];
  context.subscriptions.push(
    log,
    status,
    view,
    own.onStatus((folders) => status.show(folders)),
    commands.registerCommand('ehpScan.confirm', (row?: Row) => confirmFinding(own, row)),
    commands.registerCommand('ehpScan.restart', () => own.restart()),
    commands.registerCommand('ehpScan.showLog', () => log.show()),
    // The server is told of trust as it starts, so that no setting of a workspace can claim it.
    workspace.onDidGrantWorkspaceTrust(() => own.restart()),
  );
  await commands.executeCommand('setContext', 'ehpScan.isActive', true);
  await own.restart();
}

export const deactivate = async (): Promise<void> => server?.stop();
