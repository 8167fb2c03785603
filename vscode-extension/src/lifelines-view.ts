import { Disposable, EventEmitter, ThemeColor, ThemeIcon, TreeItem, TreeItemCollapsibleState, window } from 'vscode';
import type { TreeDataProvider } from 'vscode';
import { COMMANDS, type Row } from '../../language-server/protocol.js';
import type { Server, ServerStatus } from './server.js';

const ICONS: Record<Row['kind'], string> = {
  folder: 'root-folder',
  lifeline: 'pulse',
  callback: 'symbol-function',
  continuation: 'debug-step-over',
  'pool-task': 'server-process',
  finding: 'watch',
};

const COLOURS = {
  high: 'problemsErrorIcon.foreground',
  medium: 'problemsWarningIcon.foreground',
  low: 'problemsInfoIcon.foreground',
};

/** Every lifeline, the worst first, down to its vertices and their findings. */
export class LifelinesView extends Disposable implements TreeDataProvider<Row> {
  readonly #changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changes.event;

  constructor(private readonly server: Server) {
    super(() => Disposable.from(view, listener).dispose());
    const view = window.createTreeView('ehpScan.lifelines', { treeDataProvider: this, showCollapseAll: true });
    let shown: string | undefined;
    const listener = server.onStatus((status) => {
      view.message = messageOf(status);
      const latest = typeof status === 'string' ? status : status.map(({ uri, revision }) => [uri, revision]).join();
      if (latest !== shown) this.#changes.fire(undefined);
      shown = latest;
    });
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    // An id has to be unique in the whole tree, for a row to stay open through an edit.
    if (parent) return parent.children.map((row) => ({ ...row, id: `${parent.id}/${row.id}` }));
    const folders = await this.server.lifelines();
    return folders.length === 1 ? this.getChildren(folders[0]) : folders;
  }

  getTreeItem({ id, kind, label, description, severity, location, children }: Row): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    const isOpen = kind === 'folder' || (kind !== 'lifeline' && severity !== undefined);
    const item = new TreeItem(label, children.length === 0 ? None : isOpen ? Expanded : Collapsed);
    return Object.assign(item, {
      id,
      description,
      tooltip: `${label}: ${description}`,
      contextValue: kind,
      iconPath: new ThemeIcon(ICONS[kind], severity && new ThemeColor(COLOURS[severity])),
      command: location && { title: 'Show', command: COMMANDS.reveal, arguments: [location] },
    });
  }
}

/** Why a folder has no rows. */
function messageOf(status: ServerStatus): string | undefined {
  if (status === 'stopped') return 'The server has stopped.';
  if (status === 'starting') return undefined;
  const reasons = status.flatMap(({ name, counts, summary: [reason] }) =>
    reason && !counts?.lifelines ? (status.length > 1 ? `${name}: ${reason}` : reason) : [],
  );
  return reasons.join('\n') || undefined;
}
