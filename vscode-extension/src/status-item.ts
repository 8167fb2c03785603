import { MarkdownString, StatusBarAlignment, ThemeColor, window, type Disposable } from 'vscode';
import type { FolderStatus } from '../../language-server/protocol.js';
import type { ServerStatus } from './server.js';

interface Look {
  icon: string;
  text: string;
  isFailure?: boolean;
}

/** Progress while there is some, and then what was found and how much was understood. */
export class StatusItem implements Disposable {
  readonly #item = window.createStatusBarItem('status', StatusBarAlignment.Left);

  constructor() {
    this.#item.name = 'ehp-scan';
    this.#item.show();
  }

  show(status: ServerStatus): void {
    const { icon, text, isFailure } = lookOf(status);
    this.#item.text = `$(${icon}) ehp-scan: ${text}`;
    this.#item.backgroundColor = isFailure ? new ThemeColor('statusBarItem.errorBackground') : undefined;
    this.#item.command = status === 'stopped' ? 'ehpScan.restart' : 'ehpScan.lifelines.focus';
    this.#item.tooltip = status === 'stopped' ? 'The server keeps crashing. Click to restart it.' : tooltipOf(status);
  }

  dispose(): void {
    this.#item.dispose();
  }
}

const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;

function lookOf(status: ServerStatus): Look {
  if (status === 'stopped') return { icon: 'error', text: status, isFailure: true };
  if (status === 'starting') return { icon: 'sync~spin', text: status };
  const isScanning = status.some(({ state }) => state === 'scanning');
  const { phase, done = 0, total = 0 } = status.find(({ progress }) => progress)?.progress ?? {};
  if (phase) return { icon: 'sync~spin', text: total > 1 ? `${phase} ${done}/${total}` : phase };

  const failed = status.find(({ state }) => state === 'failed');
  if (failed) return { icon: 'error', text: `cannot scan ${failed.name}`, isFailure: true };
  const counted = status.flatMap(({ counts }) => counts ?? []);
  if (counted.length === 0)
    return isScanning ? { icon: 'sync~spin', text: 'scanning' } : { icon: 'circle-slash', text: 'nothing scanned' };

  const sum = (key: keyof NonNullable<FolderStatus['counts']>): number =>
    counted.reduce((total, counts) => total + counts[key], 0);
  const parts = [
    count(sum('findings'), 'finding'),
    `${count(sum('lifelines'), 'lifeline')} in ${count(sum('files'), 'file')}`,
  ];
  if (sum('gaps') > 0) parts.push(count(sum('gaps'), 'gap'));
  const isBlind = sum('lifelines') === 0;
  return { icon: isScanning ? 'sync~spin' : isBlind ? 'question' : 'pulse', text: parts.join(', ') };
}

function tooltipOf(status: Exclude<ServerStatus, 'stopped'>): MarkdownString {
  const tooltip = new MarkdownString();
  for (const { name, summary } of status === 'starting' ? [] : status) {
    tooltip.appendMarkdown('#### ').appendText(name);
    for (const sentence of summary) tooltip.appendMarkdown('\n\n').appendText(sentence);
    tooltip.appendMarkdown('\n\n');
  }
  return tooltip;
}
